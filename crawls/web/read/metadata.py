"""What a page says about itself: title, language and date."""

import re
from datetime import date
from email.utils import parsedate

from selectolax.lexbor import LexborHTMLParser

from crawls.web import urls
from crawls.web.read.text import Text, one_line

MAX_TITLE = 500

# fmt: off
_DATE_NAMES = (
    "article:published_time", "datepublished", "pubdate", "publishdate", "publish_date", "date", "dc.date",
    "dc.date.issued", "dcterms.issued", "dcterms.date", "dcterms.created", "article:modified_time", "last-modified",
)
# fmt: on
_YEAR_FIRST = re.compile(r"\s*((?:19|20)\d\d)(?:\s*[-/.年]\s*(\d\d?)\s*[-/.月]\s*(\d\d?)|(\d\d)(\d\d))")
_JSON_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]{8,40})')
_DATE_LABEL = re.compile(
    r"(?:[发發][布佈表稿]|更新)(?:时间|時間|日期|于|於)[:：]?|日期[:：]|(?:Published|Posted)(?: on)?:?"
)
_LANGUAGE = re.compile(r"\s*([a-z]{2,3})(?![a-z])")
_SCRIPTS = (("ja", "[\u3040-\u30ff]", 0.1), ("ko", "[\uac00-\ud7af]", 0.2), ("zh", "[\u4e00-\u9fff]", 0.2))
_PLACEHOLDER_TITLE = re.compile(
    r"untitled(?: document| page)?|new page \d*|document|[无無][标標][题題](?:文[档檔]|页)?", re.I
)


def meta_tags(tree: LexborHTMLParser) -> dict[str, list[str]]:
    """The content of the meta tags, by lower-case name."""
    found: dict[str, list[str]] = {}
    for node in tree.tags("meta"):
        attrs = node.attributes
        name = attrs.get("name") or attrs.get("property") or attrs.get("itemprop") or attrs.get("http-equiv") or ""
        name = name.strip().lower()
        # A refresh in noscript is a notice for browsers without scripts, not a move.
        if name == "refresh" and node.parent is not None and node.parent.tag == "noscript":
            name = "noscript-refresh"
        found.setdefault(name, []).append(attrs.get("content") or "")
    return found


def own_title(tree: LexborHTMLParser) -> str:
    for node in tree.tags("title"):
        parent = node.parent
        while parent is not None and parent.tag != "svg":
            parent = parent.parent
        if parent is None:
            return one_line(node.text())
    return ""


def title(own: str, meta: dict[str, list[str]], text: Text, url: str) -> str:
    """The page's own title, else the best stand-in."""
    if not own or _PLACEHOLDER_TITLE.fullmatch(own):
        first_line = text.whole[:100].partition("\n")[0]
        stand_ins = (one_line(meta.get("og:title", [""])[0]), *text.headings[:1], first_line, own, urls.readable(url))
        own = next(filter(None, stand_ins))
    return own[:MAX_TITLE]


def language(declared: str, content: str) -> str:
    """A primary language code. The script wins over the label, since templates often say "en" for everything."""
    match = _LANGUAGE.match(declared.lower())
    code = match[1] if match else ""
    sample = content[:2000]
    if code not in ("zh", "ja", "ko") and not sample.isascii():
        for guess, letters, share in _SCRIPTS:
            if len(re.findall(letters, sample)) > share * len(sample):
                return guess
    if not code and sum(f" {word} " in sample for word in ("the", "of", "and", "to", "is", "this", "with")) >= 3:
        return "en"
    return code


def declared_date(tree: LexborHTMLParser, html: str, meta: dict[str, list[str]]) -> date | None:
    values = [value for name in _DATE_NAMES for value in meta.get(name, ())]
    if "datePublished" in html:
        values += _JSON_DATE.findall(html)
    if "<time" in html:
        values += [node.attrs.sget("datetime") for node in tree.css("time[datetime]")[:1]]
    return next(filter(None, map(_date, values)), None)


def written_date(content: str) -> date | None:
    """A labelled date near the top, which is all that most old news pages have."""
    starts = (label.end() for label in _DATE_LABEL.finditer(content, 0, 3000))
    return next(filter(None, (_date(content[start : start + 30].partition("|")[0]) for start in starts)), None)


def _date(value: str) -> date | None:
    try:
        if match := _YEAR_FIRST.match(value):
            return date(*(int(part) for part in match.groups() if part))
        parts = parsedate(value) or parsedate(" ".join(value.split()[:3]) + " 00:00")
        return date(*parts[:3]) if parts and 1900 <= parts[0] < 2100 else None
    except ValueError:
        return None
