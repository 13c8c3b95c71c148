"""The zip archives in which most formats keep their XML."""

import io
import zipfile
from typing import Any

from lxml import etree

_PARSER = etree.XMLParser(resolve_entities=False, recover=True, huge_tree=True)


def opened(body: bytes) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(body))


def parse(xml: bytes) -> Any:
    return etree.fromstring(xml, _PARSER)


def title_in(package: zipfile.ZipFile, part: str) -> str:
    """OOXML, OpenDocument and EPUB all give it in Dublin Core's element. Without one, the text is still of use."""
    try:
        return str(parse(package.read(part)).findtext(".//{http://purl.org/dc/elements/1.1/}title") or "")
    except (KeyError, AttributeError, etree.XMLSyntaxError):
        return ""


def with_parts(body: bytes, parts: dict[str, bytes]) -> bytes:
    """The package with other content in these parts. The rest is not packed again."""
    if not parts:
        return body
    changed = io.BytesIO(body)
    with zipfile.ZipFile(changed, "a") as package:
        for name, content in parts.items():
            package.filelist.remove(package.NameToInfo.pop(name))
            package.writestr(name, content)
    return changed.getvalue()
