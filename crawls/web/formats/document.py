"""What every reader gives."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from crawls.web.markup import text


@dataclass
class Document:
    media_type: str
    # As the file's properties have it.
    title: str
    puredata: str
    # Those of its lines that start a section.
    headings: list[str] = field(default_factory=list)
    # Where in the text each page of a PDF starts.
    leaves: list[int] = field(default_factory=list)
    # The pages of a PDF that are only pictures, counted from 0, and a hash of those pictures.
    scanned_leaves: list[int] = field(default_factory=list)
    scans_digest: int = 0


def of_lines(title: str, lines: Iterable[str], headings: Iterable[str] = ()) -> Document:
    """Its `media_type` is left to the caller, who knows what the bytes are."""
    return Document("", title, tidy(lines), tidy(headings).splitlines())


def tidy(lines: Iterable[str]) -> str:
    # Word's hyphen that does not break is no hyphen to a search.
    return "\n".join(filter(None, map(text.one_line, lines))).replace("\u2011", "-")
