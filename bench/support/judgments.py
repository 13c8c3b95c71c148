"""Queries and their right answers, from the indexes that the manuals' authors wrote."""

import random
import re
from collections import defaultdict

from bs4 import BeautifulSoup

from bench.support.sites import folder_of

Judged = tuple[str, set[str]]
_OPENJDK_NAMES = 2000


def _postgresql() -> dict[str, set[str]]:
    soup = BeautifulSoup((folder_of("postgresql") / "bookindex.html").read_text(), "html.parser")
    answers = defaultdict(set)
    for entry in soup.select("div.indexdiv > dl > dt"):
        links = entry.select("a.indexterm[href]")
        term = re.split(r",\s*" + re.escape(links[0].text), entry.text)[0].strip() if links else ""
        answers[term] |= {str(link["href"]).partition("#")[0] for link in links}
    return {term: pages for term, pages in answers.items() if term}


def _libreoffice() -> dict[str, set[str]]:
    script = (folder_of("libreoffice") / "zh-CN/bookmarks.js").read_text()
    answers = defaultdict(set)
    for path, text in re.findall(r'url:"([^"?#]+)[^"]*",\s*app:"[^"]*",\s*text:"(.*?)"}', script):
        if re.search("[\u4e00-\u9fff]", text):
            answers[text.replace(" -- ", " ").strip()].add(path)
    return answers


def _openjdk() -> dict[str, set[str]]:
    """A class is asked for by its name, and a member by its name and that of its class: `findAll Scanner`."""
    answers = defaultdict(set)
    link = re.compile(r'<dt><a href="\.\./([^"#]+)[^"]*" class="(member|type)-name-link"[^>]*>(\w+)')
    for file in sorted((folder_of("openjdk") / "index-files").glob("*.html")):
        for path, kind, name in link.findall(file.read_text()):
            owner = path.rpartition("/")[2].removesuffix(".html")
            answers[owner if kind == "type" or name == owner else f"{name} {owner}"].add(path)
    return dict(random.Random(1).sample(sorted(answers.items()), _OPENJDK_NAMES))


def halves(name: str) -> tuple[list[Judged], list[Judged]]:
    """One half to tune on, and one to report."""
    read = {"postgresql": _postgresql, "libreoffice": _libreoffice, "openjdk": _openjdk}[name]
    entries = sorted(read().items())
    random.Random(1).shuffle(entries)
    return entries[::2], entries[1::2]
