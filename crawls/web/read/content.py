"""What is stored of a page, whichever reader has read it: its text, its facts, and the hashes that compare it."""

import re
from datetime import date
from typing import NamedTuple

from crawls.web import traps, urls
from crawls.web.article import describing
from crawls.web.links import LinkPolicy
from crawls.web.markup import metadata, text
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.read import missing_ids
from crawls.web.types import Article, Content, Source
from crawls.web.why import Why

# The contents of a page's meta tags, by their lower-case names.
MetaTags = dict[str, list[str]]

# With less content than this, two pages may differ in their pictures alone.
_TELLING_CHARS = 200
_INDEX_FILE = re.compile(r"/(?:index|default)\.(?:s?html?|php|aspx?|jsp)(?=$|\?)", re.I)


class Seen(NamedTuple):
    """What a reader found in a source."""

    media_type: str
    html: str
    text: text.Text
    title: str = ""
    meta: MetaTags = {}
    published: date | None = None
    # The address that the page gives as its real one.
    canonical: str = ""
    # The text without the parts that the site ignores, if it ignores any.
    watched: str | None = None
    # Unless given, all of the text is the article.
    article: Article | None = None


def of(source: Source, seen: Seen, policy: LinkPolicy) -> Content:
    """Raises NoPage if it is the page of a missing id."""
    whole = seen.text.whole
    check_miss(source, f"{seen.title}\n{whole}")
    main = text.split_menus(whole, seen.text.menus)[0].strip()
    declared_language = seen.meta.get("content-language", [source.language_header])[0]
    language = metadata.language(declared_language, main)
    descriptions = seen.meta.get("description") or seen.meta.get("og:description") or [""]

    html_digest = urls.digest(seen.html)
    words_digest = urls.digest(f"{seen.title}\n{whole}")
    watched_digest = words_digest if seen.watched is None else urls.digest(f"{seen.title}\n{seen.watched}")
    digest = words_digest if len(main) >= _TELLING_CHARS else html_digest
    own_url = urls.canonical(source.url, policy.ignored_params)
    claimed_url = urls.canonical(seen.canonical, policy.ignored_params) if seen.canonical else own_url
    canonical_digest = urls.digest(f"{_INDEX_FILE.sub('/', claimed_url)}\n{main}") if main else digest
    title = metadata.title(seen.title, seen.meta, seen.text, source.url)
    article = seen.article or describing.of_file(title, whole, seen.text.headings, source.recipe)
    missing_ids.check_page(source, title, article)
    return Content(
        html=seen.html.replace("\0", "\ufffd"),
        puredata=whole,
        title=title,
        description=text.one_line(descriptions[0])[:1000],
        language=language,
        media_type=seen.media_type,
        published=article.published,
        headings=seen.text.headings,
        menus=seen.text.menus,
        size=len(seen.html.encode()) + len(whole.encode()),
        html_digest=html_digest,
        text_digest=urls.digest(f"{words_digest} {language} {seen.published}"),
        watched_digest=watched_digest,
        digest=digest,
        canonical_digest=canonical_digest,
        is_canonical=claimed_url == own_url,
        skeleton=traps.skeleton(main),
        article=article,
    )


def check_miss(source: Source, seen: str) -> None:
    """Raises NoPage if the text is that of a missing id."""
    wanted = source.miss_text
    if wanted and (wanted.casefold() in seen.casefold() or _matches_as_pattern(wanted, seen)):
        raise NoPage(Outcome.NO_SUCH_ID, Why.MATCHES_MISS_TEXT())


def _matches_as_pattern(pattern: str, seen: str) -> bool:
    """The text may be meant as a pattern, but need not be a valid one."""
    try:
        return bool(re.search(pattern, seen, re.I))
    except re.error:
        return False
