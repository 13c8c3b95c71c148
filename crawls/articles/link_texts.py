"""Collecting what a site's links call its pages, which may be another name than the pages give themselves.

Only the pages nearest the start are read, as they have the menus and the directories. Reading the links' texts on every
page would slow each crawl, mostly to learn the same menus again.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from crawls.changes import consumers
from crawls.database import atomically, chunks
from crawls.models import Crawl, LinkText, Page, Site
from crawls.options import Options
from crawls.web import urls
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.read import link_texts
from crawls.web.sandbox.pool import Limits

MOST_PAGES_READ = 100
MOST_BYTES_READ = 3_000_000
MOST_FOR_A_PAGE = 5
_MOST_NAMES_OF_COPIES = 20
# A text that leads to more pages than this, such as "Apply now", is the name of none.
_MOST_PAGES_WITH_A_TEXT = 3


def collect(site: Site) -> None:
    wanted = _new_names(site, _texts_by_key(site))
    for key, names in _names_of_copies(site).items():
        wanted[key] = "\n".join(filter(None, [wanted.get(key), *names[:_MOST_NAMES_OF_COPIES]]))
    stored = dict(site.link_texts.values_list("key", "texts"))
    changed = [key for key in wanted.keys() | stored.keys() if wanted.get(key) != stored.get(key)]
    for keys in chunks(changed):
        atomically(partial(_store, site, {key: wanted.get(key, "") for key in keys}))


def _names_of_copies(site: Site) -> dict[int, list[str]]:
    """By the key of a file in a folder, what its duplicates are called. Only it is a result."""
    last = site.crawls.filter(is_partial=False, state=Crawl.State.FINISHED).order_by("pk").last()
    names = defaultdict(list)
    if last and any(map(urls.is_in_folder, site.start_urls)):
        for key, url in sorted(last.visits.filter(outcome=Outcome.DUPLICATE).values_list("target", "url")):
            names[key or 0].append(urls.file_name(url))
    return names


def _texts_by_key(site: Site) -> dict[int, Counter[str]]:
    """By the key of the page that they lead to, the texts with their numbers of links."""
    read = partial(_read, Options.load(site.saved_options))
    texts: dict[int, Counter[str]] = defaultdict(Counter)
    with ThreadPoolExecutor(2) as pool:
        for ids in chunks(list(_nearest_the_start(site)), 10):
            rows = list(Page.objects.filter(pk__in=ids).values_list("key", "url", "html"))
            for links in pool.map(read, rows):
                for key, text in links:
                    texts[key][text] += 1
    return texts


def _nearest_the_start(site: Site) -> Iterator[int]:
    pages = site.pages.filter(media_type="text/html").order_by("depth", "key")
    room = MOST_BYTES_READ
    for page_id, size in pages.values_list("pk", "size")[:MOST_PAGES_READ]:
        if size <= room:
            room -= size
            yield page_id


def _read(options: Options, row: tuple[int, str, str]) -> set[tuple[int, str]]:
    own_key, url, html = row
    try:
        found = Limits(options.extract_seconds, options.extract_memory).run(
            link_texts.of, url, html, options.ignored_params
        )
    except NoPage:
        return set()
    return {(key, text) for key, text in found if key != own_key}


def _new_names(site: Site, texts: dict[int, Counter[str]]) -> dict[int, str]:
    """Only the texts that a page's headline lacks. The others are not worth indexing the page again."""
    pages_with = Counter(text for counts in texts.values() for text in counts)
    names = {}
    for keys in chunks(list(texts)):
        for key, headline in site.pages.filter(key__in=keys).values_list("key", "headline"):
            known = _plain(headline)
            counts = texts[key]
            new = [text for text in counts if pages_with[text] <= _MOST_PAGES_WITH_A_TEXT and _plain(text) not in known]
            commonest_first = sorted(new, key=lambda text: (-counts[text], text))
            if new:
                names[key] = "\n".join(commonest_first[:MOST_FOR_A_PAGE])
    return names


def _plain(text: str) -> str:
    """A list may number a headline otherwise, or cut it short with dots."""
    return "".join(filter(str.isalpha, text)).casefold()


def _store(site: Site, texts: dict[int, str]) -> None:
    if not Site.objects.only("pk").lock(site.pk):
        return
    site.link_texts.filter(key__in=texts).delete()
    LinkText.objects.bulk_create(LinkText(site=site, key=key, texts=text) for key, text in texts.items() if text)
    consumers.announce(site.pages.filter(key__in=texts).values_list("pk", flat=True))
