r"""Taking the pinyin off the characters that it stands above. The libraries would drop both.

Word has an element for it. Old files, RTF and WPS Office have a field, such as EQ \o\ad(\s\up 9(hú),蝴).
"""

import re
from typing import Any

from lxml import etree

from crawls.web.formats import packages

_FIELD = re.compile(r"\s*EQ [^\x13\x15]{0,300}?\\s\\up ?\d+\([^()]*\)[,;]([^()]*)\)\s*", re.I)
_FIELD_IN_DOC = re.compile(rb"\x13\0(?: \0)*E\0Q\0(?:..){10,400}?\x15\0", re.S)
_FIELD_IN_RTF = re.compile(
    rb"\{\\field\b[^()]{0,600}?EQ [^()]{0,300}\([^()]{0,100}up[^()]{0,100}\([^()]*\)[^(),;]{0,200}[,;]([^()]*)\)"
)
_PART_WITH_TEXT = re.compile(r"word/[^/]*\.xml")
_INVISIBLE = "\u2060"


def out_of_docx(body: bytes) -> bytes:
    package = packages.opened(body)
    changed = {}
    for name in filter(_PART_WITH_TEXT.fullmatch, package.namelist()):
        xml = package.read(name)
        if b"rubyBase" in xml or b"\\s\\up" in xml:
            root = packages.parse(xml)
            _keep_bases_of_elements(root)
            _keep_bases_of_fields(root)
            changed[name] = etree.tostring(root)
    return packages.with_parts(body, changed)


def _keep_bases_of_elements(root: Any) -> None:
    for ruby in list(root.iter("{*}ruby")):
        _make_text(ruby, "".join(each.text or "" for each in ruby.iterfind("{*}rubyBase//{*}t")))


def _keep_bases_of_fields(root: Any) -> None:
    """A field is a mark for its start, its code in any number of pieces, and a mark for its end."""
    pieces: list[Any] = []
    for element in list(root.iter("{*}fldChar", "{*}instrText")):
        pieces.append(element)
        if "begin" in element.attrib.values():
            pieces = [element]
        elif "end" in element.attrib.values():
            if guide := _FIELD.fullmatch("".join(each.text or "" for each in pieces)):
                for each in pieces:
                    _make_text(each, guide[1] if each is element else "")
            pieces = []


def _make_text(element: Any, words: str) -> None:
    element.clear(keep_tail=True)
    element.tag = etree.QName(etree.QName(element).namespace, "t")
    element.text = words


def out_of_doc(body: bytes) -> bytes:
    """The file is full of offsets, so each field's place is filled up to its old length."""

    def base_of(field: re.Match[bytes]) -> bytes:
        guide = _FIELD.fullmatch(field[0][2:-2].decode("utf-16-le", "replace").rstrip("\x14"))
        if not guide:
            return field[0]
        return (guide[1] + _INVISIBLE * len(field[0])).encode("utf-16-le")[: len(field[0])]

    return _FIELD_IN_DOC.sub(base_of, body)


def out_of_rtf(body: bytes) -> bytes:
    """The characters are put before their field, which itself shows nothing."""

    def with_base(field: re.Match[bytes]) -> bytes:
        # The field's last start counts, since the pattern may have begun at an earlier one.
        before, start, rest = field[0].rpartition(b"{\\field")
        return before + b"{" + field[1].translate(None, b"{}") + b"}" + start + rest

    return _FIELD_IN_RTF.sub(with_base, body)
