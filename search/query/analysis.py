"""From text to tokens, the same for pages and queries.

Tokens are lower case, so upper-case ones are free to serve as markers.
"""

import re
import threading

import Stemmer
import tantivy

from search.query.folding import fold

# Scripts in which a word cannot be told by its spaces. Each of their characters is a token.
SINGLES = (
    "\u0e00-\u0eff\u1000-\u11ff\u1780-\u17ff\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff"
    "\u3105-\u312f\u31a0-\u31bf\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003347f"
)
# Written so that it starts with a plain class, which `re` scans for much faster than for a repeat.
RUN = re.compile(f"[{SINGLES}][{SINGLES}]*")
# It ends each run, so that 图，书 is not 图书.
GAP = "G"
SUFFIXES = {"PP": "++", "SHARP": "#"}

_PLUSES = re.compile(r"\+\+(?<=[a-z]\+\+)")
_SHARP = re.compile(r"#(?<=[a-z]#)(?![a-z_])")
_ONLY_WORDS = bytes(byte if bytes([byte]).isalnum() else 32 for byte in range(256))
_WITHOUT_WORDS = bytes(32 if bytes([byte]).isalnum() else byte for byte in range(256))
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_SYMBOL = re.compile(r"[!-/:-@\[-`{-~]{1,8}|[^\w\s]")
_ENDINGS = ("", "s", "es", "e", "ed", "ing", "y", "ies", "ied", "ying", "ly", "er", "ers")
_DERIVED = ("ion", "ions", "ation", "ations", "ate", "ates", "ated", "ating", "ment", "ments")


def tokenizer() -> tantivy.TextAnalyzer:
    """Splits what `spaced` gives at everything but letters and digits."""
    return tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).build()


class _Tools(threading.local):
    def __init__(self) -> None:
        self.tokenizer = tokenizer()
        self.stemmer = Stemmer.Stemmer("english")


_tools = _Tools()


def spaced(text: str) -> str:
    """The text as it goes into the index."""
    folded = fold(text)
    folded = _PLUSES.sub(" PP ", folded) if "+" in folded else folded
    folded = _SHARP.sub(" SHARP ", folded) if "#" in folded else folded
    return folded if folded.isascii() else RUN.sub(lambda run: f" {' '.join(run[0])} {GAP} ", folded)


def tokens(text: str) -> tuple[str, ...]:
    found = _tools.tokenizer.analyze(spaced(text))
    return tuple(found[:-1] if found[-1:] == [GAP] else found)


def extras(text: str) -> str:
    """What `spaced` leaves out: the parts of words like getElementById and utf8mb4, and symbols."""
    # As bytes, because translating and splitting them is several times as fast as any pattern.
    data = text.encode()
    words = set(data.translate(_ONLY_WORDS).split())
    odd = b" ".join([word for word in words if not (word.isalpha() and (word.islower() or word.istitle()))])
    parts = set(_PART.findall(odd.decode()))
    others = b" ".join(set(data.translate(_WITHOUT_WORDS).split())).decode()
    return " ".join([" ".join(parts).lower(), *symbols(others)])


def symbols(text: str) -> list[str]:
    """Tokens for punctuation and emoji, which a query with no words is looked up by."""
    return ["S" + symbol.encode().hex() for symbol in sorted({fold(each) for each in set(_SYMBOL.findall(text))})]


def inflections(word: str) -> list[str]:
    """Spellings that share the word's stem, real or not. Finding them here spares the index a stemmed copy."""
    if not (word.isascii() and word.isalpha() and 2 < len(word) < 30):
        return []
    stem = _tools.stemmer.stemWord(word)
    bases = {word, stem, stem[:-1], stem[:-2], stem + stem[-1], word[:-1], word[:-2], word[:-3]}
    spellings = sorted({base + ending for base in bases for ending in _ENDINGS + _DERIVED} - {word})
    return [each for each, its in zip(spellings, _tools.stemmer.stemWords(spellings), strict=True) if its == stem]
