"""Telling that pages say the same, though each has its own clock, request number or address on it.

That is how maintenance and block pages look. Real pages can differ in their numbers alone too, as "Book 7" and
"Book 8" do. What tells them apart is that a real page had its number before.
"""

import re

from crawls.web import urls

# Longer texts are compared whole. No notice is that long, and the patterns would slow a crawl.
_MOST_CHARS = 20_000
_LABEL = r"(?i:\b(?:id|ref|reference|request|incident|trace)\b|ID|编号|标识)(?: number| no\.)? ?[:：#=] ?"
_PIECE = re.compile(
    r"https?://[!-~]+|(?<![0-9A-Za-z])/[!-~]*"  # an address
    rf"|{_LABEL}[!-~]+"  # whatever is called an id
    r"|\d{1,2}[时点]\d{1,2}分(?:\d{1,2}秒)?"  # a Chinese clock
    r"|[0-9A-Za-z]+(?:[-+.:/_%][0-9A-Za-z]+)*"  # a word, a number or an id
)
_VARIES = re.compile(rf"[0-9/]|^{_LABEL}|^[a-fA-F-]{{12,}}$|^[A-Za-z]{{20,}}$")
_NUMBER = re.compile(r"[0-9]+")


def loose(text: str) -> int:
    """A hash of the text without any of its numbers, ids and addresses."""
    if len(text) > _MOST_CHARS:
        return urls.digest(text)
    return _hash_without_noise(text, own_pieces=set(), own_numbers=set())


def strict(text: str, earlier_text: str, url: str) -> int:
    """As `loose`, but what the page said earlier, and the numbers in its URL, still count."""
    if len(text) > _MOST_CHARS:
        return urls.digest(text)
    own_pieces = set(_PIECE.findall(earlier_text))
    own_numbers = set(_NUMBER.findall(urls.target_of(url)))
    return _hash_without_noise(text, own_pieces, own_numbers)


def _hash_without_noise(text: str, own_pieces: set[str], own_numbers: set[str]) -> int:
    def unless_noise(match: re.Match[str]) -> str:
        piece = match[0]
        if piece in own_pieces or not _VARIES.search(piece):
            return piece
        numbers = _NUMBER.findall(piece)
        names_the_page = "/" not in piece and len(numbers) == 1 and numbers[0] in own_numbers
        return piece if names_the_page else ""

    words = _PIECE.sub(unless_noise, text).split()
    return urls.digest("".join(words))
