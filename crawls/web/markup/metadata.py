"""What a page says about itself: title, language and date."""

import re
from datetime import date
from email.utils import parsedate

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawls.web import urls
from crawls.web.markup.text import Text, one_line

# So many characters of its text name a page that has neither a title nor a heading.
OPENING_AS_TITLE = 100
MAX_TITLE = 500
# How far into a text its date is looked for.
CHARS_WITH_A_DATE = 3000

# fmt: off
_DATE_NAMES = (
    "article:published_time", "datepublished", "pubdate", "publishdate", "publish_date", "date", "dc.date",
    "dc.date.issued", "dcterms.issued", "dcterms.date", "dcterms.created", "article:modified_time", "last-modified",
)
# fmt: on
_YEAR_FIRST = re.compile(r"\s*((?:19|20)\d\d)(?:\s*[-/.年]\s*(\d\d?)\s*[-/.月]\s*(\d\d?)|(\d\d)(\d\d))")
_NAMES_A_PUBLICATION = re.compile(r"pub(?:lish(?:ed)?)?[-_:.]?(?:date|time)|(?:date|time)[-_:.]?publish")
_JSON_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]{8,40})')
_DATE_LABEL = re.compile(
    r"(?:[发發][布佈表稿]|更新)(?:时间|時間|日期|于|於)[:：]?|日期[:：]|(?:Published|Posted)(?: on)?:?"
)
_LANGUAGE = re.compile(r"\s*([a-z]{2,3})(?![a-z])")
_KANA = re.compile("[\u3040-\u30ff]")
_HANGUL = re.compile("[\uac00-\ud7af]")
_HAN = re.compile("[\u4e00-\u9fff]")
_COMMON_ENGLISH_WORDS = ("the", "of", "and", "to", "is", "this", "with")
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
        if not _is_in_svg(node):
            return one_line(node.text())
    return ""


def _is_in_svg(node: LexborNode) -> bool:
    parent = node.parent
    while parent is not None and parent.tag != "svg":
        parent = parent.parent
    return parent is not None


def title(own: str, meta: dict[str, list[str]], text: Text, url: str) -> str:
    """The page's own title, else the best stand-in."""
    if own and not _PLACEHOLDER_TITLE.fullmatch(own):
        return own[:MAX_TITLE]
    open_graph_title = one_line(meta.get("og:title", [""])[0])
    first_heading = text.headings[0] if text.headings else ""
    first_line = text.whole[:OPENING_AS_TITLE].partition("\n")[0]
    stand_in = open_graph_title or first_heading or first_line or own or urls.readable(url)
    return stand_in[:MAX_TITLE]


def language(declared: str, content: str) -> str:
    """A primary language code. The script wins over the label, since templates often say "en" for everything."""
    match = _LANGUAGE.match(declared.lower())
    code = match[1] if match else ""
    if code in ("zh", "ja", "ko"):
        return code
    sample = content[:2000]
    return _language_of_script(sample) or code or ("en" if _looks_english(sample) else "")


def _language_of_script(sample: str) -> str:
    if sample.isascii():
        return ""
    # Japanese has Han characters too, so it is asked first.
    if len(_KANA.findall(sample)) > 0.1 * len(sample):
        return "ja"
    if len(_HANGUL.findall(sample)) > 0.2 * len(sample):
        return "ko"
    if len(_HAN.findall(sample)) > 0.2 * len(sample):
        return "zh"
    return ""


def _looks_english(sample: str) -> bool:
    return sum(f" {word} " in sample for word in _COMMON_ENGLISH_WORDS) >= 3


def declared_date(tree: LexborHTMLParser, html: str, meta: dict[str, list[str]]) -> date | None:
    values = [value for name in _DATE_NAMES for value in meta.get(name, ())]
    if "datePublished" in html:
        values += _JSON_DATE.findall(html)
    if "<time" in html:
        values += [node.attrs.sget("datetime") for node in tree.css("time[datetime]")[:1]]
    for value in values:
        if found := _parse_date(value):
            return found
    return None


def stated_date(html: str, meta: dict[str, list[str]]) -> date | None:
    """As `declared_date`, but only what the page calls its date of publication."""
    values = [value for name in _DATE_NAMES if "modified" not in name for value in meta.get(name, ())]
    values += [value for name in meta if _NAMES_A_PUBLICATION.search(name) for value in meta[name]]
    if "datePublished" in html:
        values += _JSON_DATE.findall(html)
    return next(filter(None, map(_parse_date, values)), None)


def written_date(content: str) -> date | None:
    """A labelled date near the top, which is all that most old news pages have."""
    for label in _DATE_LABEL.finditer(content, 0, CHARS_WITH_A_DATE):
        after_label = content[label.end() : label.end() + 30]
        if found := _parse_date(after_label.partition("|")[0]):
            return found
    return None


def _parse_date(value: str) -> date | None:
    try:
        if match := _YEAR_FIRST.match(value):
            year, month, day = (int(part) for part in match.groups() if part)
            return date(year, month, day)
        # The parser of mail dates needs a time, which "5 March 2024" lacks.
        parts = parsedate(value) or parsedate(" ".join(value.split()[:3]) + " 00:00")
        if not parts:
            return None
        year, month, day = parts[:3]
        return date(year, month, day) if 1900 <= year < 2100 else None
    except ValueError:
        return None
