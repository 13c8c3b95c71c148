"""What to call a document. Its properties, its file and the link to it may each have a name, or only a stand-in."""

import re

from crawls.web import file_types, urls
from crawls.web.formats.document import Document
from crawls.web.markup import disposition, text
from crawls.web.types import Source

_EXTENSIONS = "|".join(each.extensions.replace(" ", "|") for each in file_types.BY_NAME.values())
_EXTENSION = re.compile(rf"\.(?:{_EXTENSIONS})$", re.I)
# What programs call a new file, with or without a number.
_NEW_FILE = re.compile(
    r"(?:新建|new)? ?(?:microsoft (?:office )?)?(?:(?:word|excel|powerpoint|wps|docx?|xlsx?|pptx?|pdf) ?)?"
    r"(?:untitled(?: \w+)?|no title|unknown|unnamed|title|(?:text )?document|doc|book|workbook|worksheet|sheet|"
    r"spreadsheet|presentation|slide|file|scan(?:ned)?(?: document| image)?|img|image|print|temp|tmp|default|"
    r"无标题|未命名|标题|(?:文本|文字)?文档|文字文稿|工作簿|工作表|演示文稿|幻灯片|扫描(?:件|文档)?)"
    r"[ _\d()（）-]*",
    re.I,
)
# What programs write into a title that nobody has typed.
_TOOLS_TITLE = re.compile(
    r"microsoft \w+ - .*|.*\.(?:indd|dvi|qxd|tex|cdr|psd|ai|eps|ps|jpe?g|tiff?|png|html?|tmp)|"
    r"unknown title|r graphics output|matplotlib.*|gnuplot.*|(?:camscanner|扫描全能王|adobe scan).*|about:blank|"
    r"(?:no )?slide title|powerpoint (?:presentation|演示文稿)|layout ?\d*|\(?anonymous\)?|"
    r"[a-z]:\\.*|(?:https?|file)://.*|<[0-9a-f]+>?|.*[\ufffd?]{2}.*",
    re.I,
)
# Words that ask for a click, or say what kind of file it is and how large.
_INVITATION = re.compile(
    r"请?(?:点击|点此|单击|點擊|立即|在线|免费|本地)(?:这里|此处|链接)?|下[载載]|查看|预览|浏览|阅读|打开|全文|原文|"
    r"详情|链接|地址|附件|文件|文档|版本?|格式|详见|见|"
    r"\b(?:please|click|tap|here|to|for|the|a|as|in|this|download|view|open|read|get|save|more|now|link|full|text|"
    rf"attachment|file|document|version|format|word|excel|powerpoint|{_EXTENSIONS})(?![a-z])|"
    rf"(?<![a-z])(?:word|excel|{_EXTENSIONS})(?![a-z])|[\d.]+ ?[kmg]i?b?\b",
    re.I,
)
_WRAPPING = re.compile(
    r"^\W*(?:请?(?:点击|点此|單擊|點擊)下[载載]|下[载載](?=[:：])|"
    r"(?:click (?:here )?to )download|download(?=:))[\s:：]*|"
    r"[\s(（\[【]+(?:点击)?下[载載][)）\]】]*$",
    re.I,
)
_ATTACHMENT_NUMBER = re.compile(r"(?:附件|附表|attachment|annex|appendix) ?[\d一二三四五六七八九十]+", re.I)
# A content system's number or hash, or the script that hands files out.
_MACHINES_NAME = re.compile(
    r"[a-z]{0,2}[\d\W_]*|[a-z]{0,3}(?=.*\d{2})[\da-f_-]{12,}|.*\.(?:php|jsp|as[hp]x?|do|action|cgi)", re.I
)
_LONGEST_NAME = 500
_LONGEST_OPENING = 80
_SENTENCE_END = ("。", "！", "？", "；", "，", "：", ":", ".", ",")


def own_title(written: str) -> str:
    """The title in a file's properties, unless a program put it there."""
    title = text.one_line(written)[:_LONGEST_NAME]
    is_a_programs = _TOOLS_TITLE.fullmatch(title) or _EXTENSION.search(title)
    return title if _says_something(title) and not is_a_programs else ""


def best(document: Document, source: Source) -> str:
    """The first that says something. It is empty only if the document has neither a name nor any text."""
    in_header = text.one_line(disposition.file_name(source.disposition))[:_LONGEST_NAME]
    in_url = text.one_line(urls.file_name(source.url))[:_LONGEST_NAME]
    link_text = _WRAPPING.sub("", source.link_text)
    in_order = (
        document.title,
        in_header if _names_a_file(in_header) else "",
        link_text if _says_something(link_text) and _names_a_file(link_text) else "",
        in_url if _names_a_file(in_url, needs_extension=not urls.is_in_folder(source.url)) else "",
        _opening(document),
        link_text if _ATTACHMENT_NUMBER.fullmatch(link_text) else "",
        in_header,
        in_url if _EXTENSION.search(in_url) else "",
        document.puredata.strip()[:_LONGEST_OPENING].partition("\n")[0],
        in_url,
    )
    return next(filter(None, in_order), "")


def _says_something(name: str) -> bool:
    is_a_stand_in = _NEW_FILE.fullmatch(name) or _ATTACHMENT_NUMBER.fullmatch(name.strip(" :："))
    return not is_a_stand_in and any(map(str.isalpha, _INVITATION.sub("", name)))


def _names_a_file(name: str, needs_extension: bool = False) -> bool:
    stem = _EXTENSION.sub("", name)
    if needs_extension and stem == name:
        return False
    return _says_something(stem) and not _MACHINES_NAME.fullmatch(stem)


def _opening(document: Document) -> str:
    """A heading among its first lines or else its first line, if more follows and it reads like a headline."""
    if document.media_type in (file_types.ZIP, "text/csv"):
        return ""
    *lines, _last = document.puredata[:2000].strip().split("\n", 5)
    fitting = [line for line in lines if 3 < len(line) <= _LONGEST_OPENING and _says_something(line)]
    headings = [line for line in fitting if line in document.headings]
    return next((line for line in headings or fitting[:1] if not line.endswith(_SENTENCE_END)), "")
