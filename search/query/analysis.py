"""From text to tokens, the same for pages and queries.

Tokens are lower case, so upper-case ones are free to serve as markers.
"""

import re
import string
import threading
from functools import cache
from itertools import filterfalse, pairwise
from typing import Any

import Stemmer

from search.query.folding import fold

# Scripts in which a word cannot be told by its spaces. Each of their characters is a token.
SINGLES = (
    "\u0e00-\u0eff\u1000-\u11ff\u1780-\u17ff\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff"
    "\u3105-\u312f\u31a0-\u31bf\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003347f"
)
# Written so that it starts with a plain class, which `re` scans for much faster than for a repeat.
RUN = re.compile(f"[{SINGLES}][{SINGLES}]*")
_HAN = "\u2e80-\u2fdf\u3400-\u9fff"
# It ends each run, so that 图，书 is not 图书.
GAP = "G"
SUFFIXES = {"PP": "++", "SHARP": "#"}

# Letters and digits that `regex` knows and the embedded index does not, since its Unicode is older. They split words
# in pages, so they must in queries. The Tantivy folder's tests compare the two on every character.
_NEWER_THAN_THE_INDEX = (
    "\u0558\u058b\u058c\u05c8\u05c9\u208f\u209d-\u209f\ua7dd-\ua7e2\uab6c\uab6d\U000107bb-\U000107bf"
    "\U00010ecb-\U00010ef8\U00011b0a\U00011df0\U00011df1\U0001246f-\U0001247f\U00012550-\U00012686"
    "\U00018cd6-\U00018cda\U00018d1f\U00018d20\U00018e00-\U000191d2\U0001b123-\U0001b128\U0001b168\U0001d6a6"
    "\U0001df1f-\U0001df24\U0001df2b-\U0001dfff\U0002b81e\U0003d000-\U0003fc3f"
)

_SPACED_OUT = re.compile(f"[{_HAN}](?<![{_HAN}].)(?:[ \u3000]+[{_HAN}](?![{_HAN}]))+")
_PLUSES = re.compile(r"\+\+(?<=[a-z]\+\+)")
_SHARP = re.compile(r"#(?<=[a-z]#)(?![a-z_])")
_ONLY_WORDS = bytes(byte if bytes([byte]).isalnum() else 32 for byte in range(256))
_ONLY_PUNCTUATION = bytes(byte if chr(byte) in string.punctuation else 32 for byte in range(256))
_PRINTABLE_ASCII = bytes(range(32, 127))
# In UTF-8, a common Chinese character starts with one of the other bytes.
_NOT_STARTING_HAN = bytes(byte for byte in range(256) if not 0xE3 <= byte <= 0xE9)
# Punctuation that a word can do without, as in Wi-Fi, Node.js and O'Brien; and that of TCP/IP and R&D.
_INSIDE_WORDS = b"-._'"
_BETWEEN_INITIALS = b"/&"
_IN_ASCII = [(sign.encode(), plain) for sign, plain in (("\u2010", b"-"), ("\u2011", b"-"), ("\u2019", b"'"))]
# 3.5mm is not 35mm, and "she'll" is not "shell".
_DECIMAL_POINT = re.compile(rb"\.(?<=[0-9]\.)(?=[0-9])")
_CONTRACTION = re.compile(rb"'(?=(?:ll|re|ve|d)\b)")
_CONTRACTED = ("ll", "re", "ve", "d")
_PRONOUNS = ("i", "he", "she", "we", "who")
_TWO_HYPHENS = re.compile(rb"-[A-Za-z0-9]++-")
_WITH_TWO_HYPHENS = re.compile(rb"\b[A-Za-z0-9]++(?:-[A-Za-z0-9]++){2,}")
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_SYMBOL = re.compile(r"[!-/:-@\[-`{-~]{1,8}|[^\w\s]")
_ENDINGS = ("", "s", "es", "e", "ed", "ing", "y", "ies", "ied", "ying", "ly", "er", "ers")
_DERIVED = ("ion", "ions", "ation", "ations", "ate", "ates", "ated", "ating", "ment", "ments")
_RELATED = tuple(
    "al ally ic ical ically ity ities ive ively ness ful ous able ible ance ence ant ent ism ize ized ization".split()
)


class _Tools(threading.local):
    """A stemmer must not be shared between threads."""

    def __init__(self) -> None:
        self.stemmer = Stemmer.Stemmer("english")


_tools = _Tools()


def spaced(text: str) -> str:
    """The text as it goes into the index."""
    folded = fold(text)
    if "+" in folded:
        folded = _PLUSES.sub(" PP ", folded)
    if "#" in folded:
        folded = _SHARP.sub(" SHARP ", folded)
    if folded.isascii():
        return folded
    return RUN.sub(lambda run: f" {' '.join(run[0])} {GAP} ", folded)


def closed_up(text: str) -> str:
    """Words that are spaced out for looks, such as 招　聘　启　事, without their spaces. The index holds both."""
    if not text.encode(errors="replace").translate(None, _NOT_STARTING_HAN):
        return ""
    return "".join(spaced("".join(word.split())) for word in _SPACED_OUT.findall(text))


def split(text: str) -> list[str]:
    """Split at everything but letters and digits, as the index does."""
    words: list[str] = _word_pattern().findall(text)
    return words


@cache
def _word_pattern() -> Any:
    # Here, so that a command which parses no query does not wait for it.
    import regex

    # Unlike the \w of `re`, Alphabetic takes in marks such as the vowels of Thai and Devanagari.
    return regex.compile(rf"[[\p{{Alphabetic}}\p{{Number}}]--[{_NEWER_THAN_THE_INDEX}]]+", regex.VERSION1)


def tokens(text: str) -> tuple[str, ...]:
    found = split(spaced(text))
    # A page's run may go on where the query's ends.
    if found and found[-1] == GAP:
        found.pop()
    return tuple(found)


def extras(text: str) -> str:
    """What `spaced` leaves out: the parts of words like getElementById, words like Wi-Fi in one piece, and symbols."""
    # As bytes, because translating and splitting them is several times as fast as any pattern.
    words = set(text.encode().split())
    # Most are plain words, which need no taking apart.
    punctuated = list(filterfalse(bytes.isalnum, words))
    data = b" ".join(punctuated)
    words.difference_update(punctuated)
    words.update(data.translate(_ONLY_WORDS).split())
    unusual_case = filterfalse(bytes.istitle, filterfalse(bytes.islower, words))
    compounds = {*unusual_case, *filterfalse(bytes.isalpha, words)}
    parts = set(_PART.findall(b" ".join(compounds).decode()))
    return " ".join([" ".join(parts).lower(), *_joined(data, words), *symbols(_only_signs(data))])


def _only_signs(data: bytes) -> str:
    """A shorter text with the same symbols."""
    runs_of_punctuation = set(data.translate(_ONLY_PUNCTUATION).split())
    return b" ".join([*runs_of_punctuation, data.translate(None, _PRINTABLE_ASCII)]).decode()


def joined_words(text: str) -> list[str]:
    """The words that have punctuation inside them, without it."""
    data = text.encode()
    return _joined(data, set(data.translate(_ONLY_WORDS).split()))


def _joined(data: bytes, words: set[bytes]) -> list[str]:
    if not data.isascii():
        for sign, plain in _IN_ASCII:
            data = data.replace(sign, plain)
    data = _CONTRACTION.sub(b" ", _DECIMAL_POINT.sub(b" ", data))
    joined = set(data.translate(_ONLY_WORDS, _INSIDE_WORDS).split())
    if any(sign in data for sign in _BETWEEN_INITIALS):
        joined.update(data.translate(_ONLY_WORDS, _BETWEEN_INITIALS).split())
    # Wi-Fi-enabled has "wifi" too.
    if _TWO_HYPHENS.search(data):
        for compound in _WITH_TWO_HYPHENS.findall(data):
            joined.update(map(b"".join, pairwise(compound.split(b"-"))))
    # Nor is 1-5 the same as 15.
    return b" ".join(word for word in joined - words if not word.isdigit()).lower().decode().split()


def joined_form(words: tuple[str, ...]) -> str:
    """What `joined_words` gives for a compound with these tokens, if anything."""
    joined = "".join(words)
    if len(words) < 2 or not joined.isascii() or not joined.islower():
        return ""
    runs_numbers_together = any(one[-1].isdigit() and other[0].isdigit() for one, other in pairwise(words))
    is_a_contraction = words[-1] in _CONTRACTED and words[0] in _PRONOUNS
    return "" if runs_numbers_together or is_a_contraction else joined


def symbols(text: str) -> list[str]:
    """Tokens for punctuation and emoji, which a query with no words is looked up by."""
    found = {fold(symbol) for symbol in set(_SYMBOL.findall(text))}
    return ["S" + symbol.encode().hex() for symbol in sorted(found)]


def symbol_of(token: str) -> str:
    """The way back from one of the tokens that `symbols` gives."""
    return bytes.fromhex(token.removeprefix("S")).decode()


def inflections(word: str, loose: bool = False) -> list[str]:
    """Spellings that share the word's stem, real or not. Finding them here spares the index a stemmed copy."""
    if not (word.isascii() and word.isalpha() and 2 < len(word) < 30):
        return []
    stem = _tools.stemmer.stemWord(word)
    bases = {word, stem, stem[:-1], stem[:-2], stem + stem[-1], word[:-1], word[:-2], word[:-3]}
    endings = _ENDINGS + _DERIVED + (_RELATED if loose else ())
    spellings = sorted({base + ending for base in bases for ending in endings} - {word})
    stems = _tools.stemmer.stemWords(spellings)
    return [spelling for spelling, its_stem in zip(spellings, stems, strict=True) if its_stem == stem]
