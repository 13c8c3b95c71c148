"""The pictures that stand in for a notice's text, as when a stamped paper was scanned and pasted into the page."""

import re

from selectolax.lexbor import LexborNode

from crawls.web.article.finding import Finding
from crawls.web.article.outline import Box, Line

MOST_PICTURES = 50
# In letters. A Chinese character counts as three. Around the pictures there is room for a byline and a footer.
_MOST_OWN_TEXT = 300
_MOST_TEXT_AROUND = 450
_MOST_LINKS_AROUND = 12
_LEAST_WIDTH, _LEAST_HEIGHT = 300, 100
_DECORATION = re.compile(
    r"logo|icon|banner|avatar|qr_?code|ewm|erweima|weixin|wechat|button|btn|spacer|blank|loading|head|foot|\.(?:gif|svg)",
    re.I,
)
_PICTURE_FILE = re.compile(r"\.(?:jpe?g|png|webp|bmp)\b", re.I)
# A page that loads its pictures late has the real address in one of the first.
_ADDRESS_ATTRIBUTES = ("data-src", "data-original", "src")


def in_place_of_text(found: Finding) -> list[str]:
    """Their addresses, as written. They follow the headline, in a part of the page that says next to nothing else."""
    lines = found.outline.lines
    if not found.is_listing and sum(lines[number].length for number in found.lines) > _MOST_OWN_TEXT:
        return []
    # A breadcrumb may end in the headline too.
    headline = next((line for line in reversed(lines) if line.text == found.headline and not line.links), None)
    box = headline.box if headline else next(iter(found.outline.boxes), None)
    while box and _says_little(lines[box.start : box.end], headline):
        if addresses := _pictures_in(box, after=headline.box if headline else box):
            return list(dict.fromkeys(addresses))[:MOST_PICTURES]
        box = box.parent
    return []


def _says_little(lines: list[Line], headline: Line | None) -> bool:
    words = sum(line.length * (1 - line.linked) for line in lines if line is not headline)
    return words <= _MOST_TEXT_AROUND and sum(len(line.links) for line in lines) <= _MOST_LINKS_AROUND


def _pictures_in(box: Box, after: Box) -> list[str]:
    nodes = box.node.css(f"img,{after.tag}")
    start = next((place for place, node in enumerate(nodes) if node.mem_id == after.node.mem_id), 0)
    return [address for node in nodes[start:] if node.tag == "img" and (address := _address_of(node))]


def _address_of(picture: LexborNode) -> str:
    """It is empty for a picture that is small, is a decoration, or leads to another page."""
    attrs = picture.attrs
    address = next(filter(None, map(attrs.sget, _ADDRESS_ATTRIBUTES)), "").strip()
    file_name = "" if address.startswith("data:") else address.rpartition("/")[2]
    if _DECORATION.search(f"{file_name} {attrs.sget('class')} {attrs.sget('id')}"):
        return ""
    for name, least in (("width", _LEAST_WIDTH), ("height", _LEAST_HEIGHT)):
        pixels = attrs.sget(name).removesuffix("px")
        if pixels.isdecimal() and len(pixels) < 6 and int(pixels) < least:
            return ""
    around = picture.parent
    while around is not None:
        leads_on = around.tag == "a" and "href" in around.attrs and not _PICTURE_FILE.search(around.attrs.sget("href"))
        if leads_on or around.tag in ("nav", "footer", "aside"):
            return ""
        around = around.parent
    return address
