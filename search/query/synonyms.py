"""Finding what else a query's words may be called. Synonyms apply to queries alone, so the index never changes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise, product

from search.query import analysis, syntax
from search.query.syntax import Query, Term

Tokens = tuple[str, ...]

# In tokens. Each Chinese character is one.
LONGEST_WORD = 12
# For a run of Chinese with several words that have synonyms, and for all of a query.
_MOST_WORDINGS = 32
_MOST_IN_A_QUERY = 300


def tokens_of(word: str) -> Tokens:
    """As a query has them when someone types the word."""
    return tuple(token for term in syntax.as_words(word).terms for token in term.tokens)


class Thesaurus:
    def __init__(self, groups: Iterable[Sequence[str]]) -> None:
        # By a word as it is typed, its groups. Each has its words as they are on a page.
        self._groups: dict[Tokens, list[dict[Tokens, Tokens]]] = defaultdict(list)
        for words in groups:
            as_on_a_page = {tokens_of(word): analysis.tokens(word) for word in words}
            for typed in as_on_a_page:
                self._groups[typed].append(as_on_a_page)
                if len(typed) > 1 and "".join(typed).isascii():
                    self._groups["".join(typed),].append(as_on_a_page)

    def _others(self, typed: Tokens) -> list[Tokens]:
        """The word Wi-Fi has those of wifi too, and the other way round."""
        groups = self._groups.get(typed) or self._groups.get(("".join(typed),), [])
        return [tokens for group in groups for other, tokens in group.items() if other != typed]

    def synonyms_in(self, query: Query) -> dict[Tokens, list[Tokens]]:
        """A phrase in quotes, a wildcard and an excluded word have none."""
        if not self._groups:
            return {}
        terms = [term for term in query.terms if term.operator.inflects and not (term.quoted or term.is_wildcard)]
        pairs = [*self._of_whole_terms(terms), *(pair for term in terms if term.is_run for pair in self._in_run(term))]
        found: dict[Tokens, list[Tokens]] = defaultdict(list)
        for tokens, other in islice(dict.fromkeys(pairs), _MOST_IN_A_QUERY):
            found[tokens].append(other)
        return dict(found)

    def _of_whole_terms(self, terms: list[Term]) -> Iterator[tuple[Tokens, Tokens]]:
        """A page with "shuttle" has, for this purpose, both words of "school bus"."""
        for first in range(len(terms)):
            for last in range(first, min(first + LONGEST_WORD, len(terms))):
                covered = terms[first : last + 1]
                *head, end = (token for term in covered for token in term.tokens)
                for ending in (end, *analysis.inflections(end)):
                    others = self._others((*head, ending))
                    yield from ((term.tokens, other) for other in others for term in covered)

    def _in_run(self, term: Term) -> Iterator[tuple[Tokens, Tokens]]:
        """The run in its other wordings. Its pairs and characters, by which pages are scored, get synonyms too."""
        wordings: list[list[Tokens]] = []
        rest = term.tokens
        while rest:
            word = next((rest[:size] for size in range(LONGEST_WORD, 1, -1) if rest[:size] in self._groups), rest[:1])
            others = self._others(word) if len(word) > 1 else []
            pieces = [*pairwise(word), *((char,) for char in word)]
            yield from ((piece, other) for other in others for piece in pieces)
            wordings.append([word, *(other for other in others if analysis.RUN.fullmatch("".join(other)))])
            rest = rest[len(word) :]
        as_typed = [each[0] for each in wordings]
        with_one_replaced = (
            (*as_typed[:place], other, *as_typed[place + 1 :])
            for place, each in enumerate(wordings)
            for other in each[1:]
        )
        combinations = islice(product(*wordings), 1, _MOST_WORDINGS)
        for wording in list(dict.fromkeys([*with_one_replaced, *combinations]))[:_MOST_WORDINGS]:
            yield term.tokens, tuple(token for word in wording for token in word)
