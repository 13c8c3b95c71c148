"""Stores the pages of a generated site without a crawl, for a database with one small site.  Run with SIZE."""

import os
import sys
from copy import copy

import django

from bench.support import generated


def load(size: int) -> None:
    # Models cannot be imported before Django is set up.
    from crawls.database import chunks, write_rows
    from crawls.models import Page
    from crawls.web import urls

    crawled = Page.objects.earliest("pk")
    folder = crawled.url.rsplit("/", 2)[0]
    columns = [field.name for field in Page._meta.fields if field.name != "id"]

    def page(number: int) -> Page:
        targets, paragraphs = generated.links_and_paragraphs(size, number)
        menu = " ".join(f"page {target}" for target in targets)
        made = copy(crawled)
        made.url = f"{folder}/{size}/{number}"
        made.key = made.digest = made.canonical_digest = urls.digest(made.url)
        made.title = made.headline = f"Page {number}"
        made.article = "\n".join(paragraphs)
        made.puredata = f"{menu}\n{made.article}"
        made.menus = [(0, len(menu) + 1)]
        made.html = generated.page(size, number).decode()
        return made

    for numbers in chunks(range(Page.objects.count(), size), 200):
        write_rows([page(number) for number in numbers], columns, at_once=True)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "webcrawl.settings"
    django.setup()
    load(int(sys.argv[1]))
