"""Finding a query's words in a text, and the passage that answers it best."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from os.path import commonprefix

from search.query import analysis, syntax
from search.query.folding import Folded

Span = tuple[int, int]

# In columns: a Chinese character takes two.
WIDTH = 240
_MOST_NEEDLES = 40
_MOST_MATCHES = 200
_LETTER = f"[^\\W_{analysis.SINGLES}]"
_IS_LETTER = re.compile(_LETTER).match


@dataclass(frozen=True)
class Marked:
    text: str
    spans: list[Span]
    # For a snippet, where in the page its best match is.
    place: int = 0

    def pieces(self) -> list[tuple[str, bool]]:
        edges = [0, *(edge for span in self.spans for edge in span), len(self.text)]
        return [(self.text[a:b], n % 2 == 1) for n, (a, b) in enumerate(zip(edges, edges[1:], strict=False)) if a < b]


@dataclass(frozen=True, eq=False)
class _Needle:
    # It starts with plain letters, which lets the search for it skip ahead quickly.
    pattern: re.Pattern[str]
    weight: float
    open_start: bool = False
    open_end: bool = False


class Highlighter:
    def __init__(self, query: syntax.Query) -> None:
        self._needles: list[_Needle] = []
        self._pairs: list[_Needle] = []
        for term in list(dict.fromkeys(query.terms))[:_MOST_NEEDLES]:
            if term.field == "symbol":
                symbol = bytes.fromhex(term.tokens[0][1:]).decode()
                self._needles.append(_Needle(re.compile(re.escape(symbol)), 1, True, True))
            elif term.field in ("", "title"):
                self._needles.append(_needle(term))
                if term.is_run and len(term.tokens) > 2 and not term.quoted:
                    pairs = zip(term.tokens, term.tokens[1:], strict=False)
                    self._pairs += [_Needle(re.compile(a + b), 0.5) for a, b in pairs]
        del self._pairs[_MOST_NEEDLES:]

    def mark(self, text: str, partial: bool = False, most: int | None = None) -> Marked:
        """With `most`, the query's words share about that many marks."""
        each = most and most // max(1, len(self._needles) + len(self._pairs))
        found = self._find(text, Folded(text), partial, each)
        return Marked(text, _merged([(start, end) for start, end, _ in found]))

    def snippet(self, text: str, menus: list[Span], partial: bool = False) -> Marked:
        found = self._find(text, Folded(text), partial, _MOST_MATCHES)
        width = WIDTH // 2 if len(analysis.RUN.sub("", text[:400])) < 0.7 * len(text[:400]) else WIDTH
        first = _best_place(text, found, menus, width * 3 // 4)
        if first is None:
            first = menus[0][1] if menus and menus[0][0] == 0 and menus[0][1] < len(text) else 0
        start, end = _window(text, first, width)
        passage = ("… " if start and text[start - 1] != "\n" else "") + text[start:end].strip()
        marked = self.mark(passage + (" …" if end < len(text) else ""), partial)
        return Marked(marked.text.replace("\n", " "), marked.spans, first)

    def _find(self, text: str, folded: Folded, partial: bool, most: int | None) -> list[tuple[int, int, _Needle]]:
        found: list[tuple[int, int, _Needle]] = []
        for needle in self._needles + (self._pairs if partial else []):
            places = ((folded.origin(m.start()), folded.origin(m.end())) for m in needle.pattern.finditer(folded.text))
            fitting = (
                (start, max(end, start + 1), needle)
                for start, end in islice(places, most and 20 * most)
                if (needle.open_start or _is_edge(text, start)) and (needle.open_end or _is_edge(text, end))
            )
            found += islice(fitting, most)
        return sorted(found, key=lambda match: match[0])


def _needle(term: syntax.Term) -> _Needle:
    pattern = ""
    for before, token in zip(("", *term.tokens), term.tokens, strict=False):
        if token in analysis.SUFFIXES:
            pattern += re.escape(analysis.SUFFIXES[token])
        elif token != analysis.GAP:
            joined = not before or (analysis.RUN.match(before) and analysis.RUN.match(token))
            pattern += token if joined else r"[\W_]{0,9}" + token
    last = term.tokens[-1]
    if term.open_end:
        pattern += "" if term.open_start else f"{_LETTER}{{0,40}}"
    elif not term.quoted and (forms := analysis.inflections(last)):
        shared = len(commonprefix([last, *forms]))
        endings = sorted({form[shared:] for form in (last, *forms)}, key=len, reverse=True)
        pattern = f"{pattern[: len(pattern) - len(last) + shared]}(?:{'|'.join(endings)})"
    return _Needle(re.compile(pattern), 1 + len(term.tokens) / 2, term.open_start, term.open_end)


def _is_edge(text: str, place: int) -> bool:
    """Whether a word, or a part of one like getElement or utf8, starts or ends here."""
    if place <= 0 or place >= len(text):
        return True
    before, after = text[place - 1], text[place]
    if not (_IS_LETTER(before) and _IS_LETTER(after)) or before.isdigit() != after.isdigit():
        return True
    return after.isupper() and (before.islower() or text[place + 1 : place + 2].islower())


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _best_place(text: str, found: list[tuple[int, int, _Needle]], menus: list[Span], reach: int) -> int | None:
    """Where the most different words are within reach. Content beats menus, and a sentence a lone word."""
    best, best_score, end, menu = None, 0.0, 0, 0
    inside: Counter[_Needle] = Counter()
    for start, _, needle in found:
        while end < len(found) and found[end][0] < start + reach:
            inside[found[end][2]] += 1
            end += 1
        while menu < len(menus) and menus[menu][1] <= start:
            menu += 1
        score = sum(each.weight for each, count in inside.items() if count)
        score *= 0.4 if menu < len(menus) and menus[menu][0] <= start else 1
        around = text[max(0, start - reach // 4) : start + reach // 4]
        score *= 0.9 if around.count("\n") > 1 else 1
        if score > best_score:
            best, best_score = start, score
        inside[needle] -= 1
    return best


def _window(text: str, first: int, width: int) -> Span:
    """From the start of a sentence, or else of a word, shortly before `first`."""
    start = max(0, first - width // 4)
    lead = text[start:first]
    if ends := list(re.finditer(r"\n|[.!?] |[。！？]", lead)):
        start += ends[-1].end()
    elif start:
        start += lead.find(" ") + 1
    end = min(len(text), start + width)
    space = text.rfind(" ", end - 20, end) if end < len(text) else -1
    return start, space if space > first else end
