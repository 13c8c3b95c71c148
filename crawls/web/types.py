"""What the steps hand to each other. A `Source` is what was fetched, and a `Reading` is what was read from it."""

import json
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple, TypedDict

from crawls.web import urls
from crawls.web.links import Link
from crawls.web.outcomes import Outcome
from crawls.web.trail import Answers, Lookup

# Raise it when articles would come out differently. Those that are stored are then found again, from their pages.
ARTICLE_VERSION = 2


class Recipe(NamedTuple):
    """How a site's articles are found. The first five are CSS selectors from its options."""

    article: str = ""
    headline: str = ""
    published: str = ""
    leave_out: tuple[str, ...] = ()
    ignored_parts: tuple[str, ...] = ()
    template: frozenset[str] = frozenset()

    @property
    def key(self) -> int:
        """It is stored with each article, and stands for the version and the selectors."""
        selectors = [self.article, self.headline, self.published, self.leave_out, self.ignored_parts]
        return urls.digest(json.dumps([ARTICLE_VERSION, *selectors]))


# The level of a term that a page defines and gives an anchor, as a reference does for each function.
DEFINITION = 7


class Section(TypedDict):
    heading: str
    # What to put after # in a link to it. It is empty if the page gives none.
    anchor: str
    # From 1 to 6, or DEFINITION.
    level: int
    # Where in the article's text its heading starts.
    start: int


class Article(NamedTuple):
    """The part of a page that is its own."""

    headline: str
    text: str
    sections: list[Section]
    # The URLs of the documents that it links to.
    attachments: list[str]
    listing: bool
    published: date | None
    # Words that the page's text has only as halves of longer ones, as no space parts their elements. A pair a line.
    run_together: str
    # Only if this differs does the page count as changed.
    digest: int
    # The `key` of the recipe.
    recipe: int
    # 0 if the page alone gave the article. See `template.digest_of_part`.
    template_digest: int


class StoredPage(NamedTuple):
    """The columns of a page from which its article can be found again."""

    url: str
    title: str
    media_type: str
    html: str
    puredata: str
    headings: str


class Rendering(NamedTuple):
    """What a browser has learnt about a page, besides its HTML."""

    # Where its rows lead when they are clicked, and the links of its list's further pages.
    links: tuple[str, ...] = ()
    # Those of them that its pager went to.
    next_pages: tuple[str, ...] = ()
    # Why its list was not turned to the end, if it was not.
    remark: str = ""
    # If so, the HTML is the server's own.
    has_failed: bool = False
    # Something that the page asked for has failed, so a part of it may be missing.
    is_incomplete: bool = False


class Source(NamedTuple):
    url: str
    body: bytes
    content_type: str = "text/html"
    robots_headers: tuple[str, ...] = ()
    refresh_header: str = ""
    language_header: str = ""
    may_be_sitemap: bool = False
    miss_text: str = ""
    ignored_parts: tuple[str, ...] = ()
    disposition: str = ""
    link_text: str = ""
    recipe: Recipe = Recipe()
    rendering: Rendering | None = None
    # Whether a walk over ids asked for it.
    is_of_an_id: bool = False


@dataclass(frozen=True)
class Content:
    html: str
    puredata: str
    title: str
    description: str
    language: str
    media_type: str
    published: date | None
    headings: list[str]
    menus: list[tuple[int, int]]
    size: int  # of html and puredata, in UTF-8
    html_digest: int
    # Of what the index holds.
    text_digest: int
    # Of the text without the parts that the site ignores. Only if it differs does the page count as changed.
    watched_digest: int
    # Pages are duplicates if either of these two is equal.
    digest: int
    canonical_digest: int
    is_canonical: bool
    # See `traps.skeleton`.
    skeleton: int
    # Where in the text each page of a PDF starts.
    leaves: list[int] = field(default_factory=list)
    article: Article | None = None
    # The keys of the scans whose text belongs to it.
    scans: list[int] = field(default_factory=list)
    # Text that was recognised elsewhere, as an export has it.
    recognised: str = ""


class ScanFile(NamedTuple):
    """A PDF or a picture whose text is to be recognised."""

    # For a PDF, its digest. For a picture, a hash of its URL, since its page is read before it is fetched.
    key: int
    digest: int
    body: bytes
    # The pages of a PDF to read, counted from 0. A picture has none.
    leaves: list[int]


class Packed(NamedTuple):
    """A file inside an archive."""

    # Its place in the archive's list.
    number: int
    path: str
    size: int
    is_encrypted: bool


class Member(NamedTuple):
    """What was read from a file inside an archive."""

    url: str
    reading: "Reading"
    # If the archive has not changed, the `digest` that the file's page must have.
    digest: int = 0


class Memo(NamedTuple):
    """What lets a crawl ask "has it changed?", and do without the page if it has not."""

    etag: str = ""
    last_modified: str = ""
    # A hash of the options, rule and carried values that the page was read with.
    reading_key: int = 0
    # The page's links and records, as `memos` packs them.
    memo: bytes = b""


class Found(NamedTuple):
    """A record as its page gives it."""

    kind: str
    key: int
    values: dict[str, Any]
    problems: dict[str, str]
    lookups: list[Lookup]
    # With an id, it is the same record on whichever page it stands.
    has_id: bool = False
    rule: int = 0


@dataclass(frozen=True)
class Reading:
    outcome: Outcome
    # For a page that is stored, it says why not all that the page leads to is followed.
    reason: str = ""
    content: Content | None = None
    links: list[Link] = field(default_factory=list)
    redirect: Link | None = None
    sitemaps: list[Link] = field(default_factory=list)
    nofollow: bool = False
    encoding: str = ""
    memo: Memo = Memo()
    # With rules: the one that was applied, its records, and a hash that tells the same page under another URL.
    rule: int | None = None
    records: list[Found] | None = None
    records_digest: int = 0
    # For a second request.
    answers: Answers | None = None
    # With rules, the text of a page that gives records and has no `content`.
    unstored_text: str = ""
    # For an archive: its files, and then what was read from them.
    packed: list[Packed] = field(default_factory=list)
    members: list[Member] = field(default_factory=list)
    scan_files: list[ScanFile] = field(default_factory=list)
