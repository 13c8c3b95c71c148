"""Reading a query. Whatever is typed means something; only an overlong query is refused."""

import dataclasses
import re
import unicodedata
from dataclasses import dataclass, field

from search.query import analysis
from search.query.folding import fold

MAX_CHARS = 500

_QUOTES = str.maketrans(dict.fromkeys("“”„「」『』〝〞", '"'))
# After a digit or a letter, a quote is an inch mark.
_ITEM = re.compile(r'(-(?=[^\s-]))?(?:(site|title|url): ?)?(?:(?<![0-9a-z])"([^"]*)"|([^\s"]+))', re.I)
_PIECE = re.compile(f"[{analysis.SINGLES}]+|[^{analysis.SINGLES},;!?。、]+")


@dataclass(frozen=True)
class Term:
    """Tokens that must stand together."""

    tokens: tuple[str, ...]
    field: str = ""
    quoted: bool = False
    # Whether the first token may be the end of a word, and the last one the start of a word.
    open_start: bool = False
    open_end: bool = False
    typed: str = dataclasses.field(default="", compare=False)

    @property
    def is_plain(self) -> bool:
        return not (self.quoted or self.field or self.open_start or self.open_end)

    @property
    def is_run(self) -> bool:
        return bool(analysis.RUN.fullmatch("".join(self.tokens)))


@dataclass
class Query:
    # A page must have one term from each of these.
    wanted: list[list[Term]] = field(default_factory=list)
    unwanted: list[Term] = field(default_factory=list)

    @property
    def terms(self) -> list[Term]:
        return [term for choice in self.wanted for term in choice]


def parse(typed: str) -> Query:
    # Only full-width forms: folding the rest is for `analysis`, as it is for pages.
    text = re.sub("[\u3000\uff01-\uff5e]", lambda m: unicodedata.normalize("NFKC", m[0]), typed).translate(_QUOTES)
    items = list(_ITEM.finditer(text))
    joins = {n for n in range(1, len(items) - 1) if items[n][0] in ("OR", "|") and items[n - 1][0] not in ("OR", "|")}
    query = Query()
    for number, item in enumerate(items):
        minus, name, phrase, word = item.groups()
        if number in joins:
            continue
        together = minus or name or phrase is not None or {number - 1, number + 1} & joins
        pieces = [phrase or word or ""] if together else _PIECE.findall(unicodedata.normalize("NFC", word))
        terms = [term for piece in pieces if (term := _term(piece, (name or "").lower(), phrase is not None))]
        if minus:
            query.unwanted += terms
        elif number - 1 in joins and query.wanted:
            query.wanted[-1] += terms
        else:
            query.wanted += [[term] for term in terms]
    if not query.wanted and not query.unwanted:
        query.wanted = [[Term((symbol,), "symbol", typed=text)] for symbol in analysis.symbols(text)]
    return query


def _term(text: str, name: str, quoted: bool) -> Term | None:
    if name == "site":
        address = re.sub(r"^\w+://|^\*?\.", "", fold(text)).rstrip("/*")
        return Term((address,), name, typed=f"site:{text}") if address else None
    tokens = analysis.tokens(text)
    if not tokens:
        return None
    open_start = not quoted and text.startswith("*") and not analysis.RUN.match(tokens[0])
    open_end = not quoted and text.endswith("*") and not analysis.RUN.match(tokens[-1])
    return Term(tokens, name, quoted, open_start, open_end, text)
