"""Reading a query. Whatever is typed means something; only an overlong query is refused."""

import dataclasses
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field

from search.query import analysis
from search.query.folding import fold

MAX_CHARS = 500
# What a term has in place of an operator's name, if it is punctuation or an emoji.
SYMBOL = "symbol"


@dataclass(frozen=True)
class Operator:
    """What `name:text` means in a query."""

    # The field of the index that it looks in.
    field: str
    # For a field that holds a whole value, not words: how the text is brought to the form that the index has.
    to_value: Callable[[str], str] | None = None
    # Whether other forms of its word match too, as "runs" does for "run".
    inflects: bool = False
    # Whether its words count towards a page's rank.
    ranks: bool = False
    # Whether its words are marked in titles and snippets.
    is_marked: bool = False


def _address(text: str) -> str:
    """A host, perhaps with a path, from what may be a whole URL or *.example.com."""
    return re.sub(r"^\w+://|^\*?\.", "", fold(text)).rstrip("/*")


# Parsing, matching, ranking and marking all follow this table.
OPERATORS = {
    "site": Operator("host", to_value=_address),
    "title": Operator("title", inflects=True, ranks=True, is_marked=True),
    "headline": Operator("headline", inflects=True, ranks=True, is_marked=True),
    "url": Operator("url", ranks=True),
}
_NO_OPERATOR = Operator("", inflects=True, ranks=True, is_marked=True)

_OR = ("OR", "|")
_QUOTES = str.maketrans(dict.fromkeys("“”„「」『』〝〞", '"'))
_FULL_WIDTH = re.compile("[\u3000\uff01-\uff5e]")
_ITEM = re.compile(
    r"(?P<minus>-(?=[^\s-]))?"
    rf"(?:(?P<operator>{'|'.join(OPERATORS)}): ?)?"
    # After a digit or a letter, a quote is an inch mark.
    r'(?:(?<![0-9a-z])"(?P<phrase>[^"]*)"|(?P<word>[^\s"]+))',
    re.IGNORECASE,
)
_PIECE = re.compile(f"[{analysis.SINGLES}]+|[^{analysis.SINGLES},;!?。、]+")


@dataclass(frozen=True)
class Term:
    """Tokens that must stand together."""

    tokens: tuple[str, ...]
    # The name of the operator that was typed before it, or SYMBOL.
    field: str = ""
    quoted: bool = False
    # Whether the first token may be the end of a word, and the last one the start of a word.
    open_start: bool = False
    open_end: bool = False
    typed: str = dataclasses.field(default="", compare=False)
    # The visitor may still be typing it, so it matches as it is and as the start of a word.
    unfinished: bool = False
    # Whether words of the same root match too, as "mountain" does for "mountainous". It is for partial matches.
    loose: bool = False

    @property
    def operator(self) -> Operator:
        if not self.field:
            return _NO_OPERATOR
        return OPERATORS.get(self.field) or Operator(self.field)

    @property
    def is_wildcard(self) -> bool:
        return self.open_start or self.open_end

    @property
    def has_a_short_open_end(self) -> bool:
        """Then too many words fit it to ask where they stand."""
        return (self.open_start and len(self.tokens[0]) < 3) or (self.open_end and len(self.tokens[-1]) < 2)

    @property
    def is_plain(self) -> bool:
        return not (self.quoted or self.field or self.is_wildcard)

    @property
    def is_run(self) -> bool:
        """Whether it is all in a script without spaces, such as Chinese."""
        return bool(analysis.RUN.fullmatch("".join(self.tokens)))


@dataclass
class Query:
    # A page must have one term from each of these.
    wanted: list[list[Term]] = field(default_factory=list)
    unwanted: list[Term] = field(default_factory=list)
    # For a question, all its terms in their order, with those that only frame it. See `questions`.
    sentence: list[Term] = field(default_factory=list)
    # By the tokens of a term or of a part of one, other tokens that may stand for them. See `synonyms`.
    synonyms: dict[tuple[str, ...], list[tuple[str, ...]]] = field(default_factory=dict)
    # The ids of the pages that come first, in this order, whatever words they have.
    pinned: list[int] = field(default_factory=list)
    # By a site's id, what its pages' scores are multiplied by, unless that is 1.
    site_weights: dict[int, float] = field(default_factory=dict)

    @property
    def terms(self) -> list[Term]:
        return [term for choice in self.wanted for term in choice]

    @property
    def is_plain(self) -> bool:
        """Whether it is only words, with no syntax."""
        return not self.unwanted and all(len(choice) == 1 and choice[0].is_plain for choice in self.wanted)


def parse(typed: str) -> Query:
    # Only full-width forms: folding the rest is for `analysis`, as it is for pages.
    text = _FULL_WIDTH.sub(lambda char: unicodedata.normalize("NFKC", char[0]), typed).translate(_QUOTES)
    items = list(_ITEM.finditer(text))
    ors = _places_of_or(items)
    query = Query()
    for place, item in enumerate(items):
        if place in ors:
            continue
        follows_or = place - 1 in ors
        terms = _terms(item, is_beside_or=follows_or or place + 1 in ors)
        if item["minus"]:
            query.unwanted += terms
        elif follows_or and query.wanted:
            query.wanted[-1] += terms
        else:
            query.wanted += [[term] for term in terms]
    if not query.wanted and not query.unwanted:
        query.wanted = [[Term((symbol,), SYMBOL, typed=text)] for symbol in analysis.symbols(text)]
    return query


def as_words(typed: str) -> Query:
    """As `parse`, but nothing in the text is syntax."""
    terms = (_term(piece, "", False) for word in typed.split() for piece in _PIECE.findall(word.strip("*")))
    return Query([[term] for term in terms if term])


def plain_form(typed: str) -> str:
    """The same for texts that differ only in case, width, script, spacing or punctuation around their words."""
    text = " ".join(token for term in as_words(typed).terms for token in term.tokens) if parse(typed).is_plain else ""
    return text or " ".join(fold(typed).split())


def with_last_word_unfinished(query: Query, typed: str) -> Query:
    if not query.wanted or not typed[-1:].strip():
        return query
    *earlier, last = query.wanted[-1]
    is_last_typed = fold(typed).endswith(fold(last.typed))
    is_a_word = last.operator.inflects and last.tokens[-1] not in analysis.SUFFIXES
    if not is_last_typed or not is_a_word or last.quoted or last.is_wildcard or analysis.RUN.match(last.tokens[-1]):
        return query
    finished = query.wanted[:-1]
    return dataclasses.replace(query, wanted=[*finished, [*earlier, dataclasses.replace(last, unfinished=True)]])


def _places_of_or(items: list[re.Match[str]]) -> set[int]:
    """At either end of the query, or after another OR, it is just a word."""
    inner_places = range(1, len(items) - 1)
    return {place for place in inner_places if items[place][0] in _OR and items[place - 1][0] not in _OR}


def _terms(item: re.Match[str], is_beside_or: bool) -> list[Term]:
    # The pattern ignores case more widely than `lower` would: it takes "tıtle" and "TİTLE" too.
    name = fold(item["operator"] or "")
    quoted = item["phrase"] is not None
    text = item["phrase"] if quoted else item["word"]
    stays_together = item["minus"] or name or quoted or is_beside_or
    pieces = [text] if stays_together else _PIECE.findall(unicodedata.normalize("NFC", text))
    return [term for piece in pieces if (term := _term(piece, name, quoted))]


def _term(text: str, name: str, quoted: bool) -> Term | None:
    if name and (to_value := OPERATORS[name].to_value):
        value = to_value(text)
        return Term((value,), name, typed=f"{name}:{text}") if value else None
    tokens = analysis.tokens(text)
    if not tokens:
        return None
    open_start = not quoted and text.startswith("*") and not analysis.RUN.match(tokens[0])
    open_end = not quoted and text.endswith("*") and not analysis.RUN.match(tokens[-1])
    return Term(tokens, name, quoted, open_start, open_end, text)
