"""From a model's cosines to one scale, on which unrelated texts have 0 and equal ones 1.

A model has a vector for anything, so some passage is always nearest to a query, even to gibberish. What the model makes
of a few texts that are known to be unrelated, or to mean nothing, shows how to allow for that.
"""

import random
from functools import lru_cache
from itertools import pairwise
from string import ascii_lowercase, digits
from typing import NamedTuple

import numpy

from search.meaning.model import Model, Vector

_UNRELATED_QUERIES = ("parking permit", "how do bees make honey", "sort a list", "奖学金申请", "明天会下雨吗", "钢琴")
_UNRELATED_PASSAGES = (
    "The treaty was signed in the spring, after two years of talks.",
    "Whisk the eggs with the sugar, and bake for twenty minutes.",
    "河水在夜里漫过了堤岸，村民已经转移到高处。",
    "本季度公司营业收入比去年同期略有下降。",
)
_GIBBERISH_OF_EACH_KIND = 20
# So many of the directions that gibberish has in common are taken out of a query's vector.
_EMPTY_DIRECTIONS = 3


class Question(NamedTuple):
    """A query as the model understands it."""

    # Its length is how much was left when the empty directions were taken out.
    vector: Vector
    closeness_to_gibberish: float


class Scale:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._gibberish = model.queries(_gibberish())
        self._empty = numpy.linalg.svd(self._gibberish, full_matrices=False).Vh[:_EMPTY_DIRECTIONS]
        queries, passages = model.queries(_UNRELATED_QUERIES), model.passages(_UNRELATED_PASSAGES)
        # It is near 0 for some models, and 0.75 for others.
        self._unrelated = float((queries @ passages.T).mean())
        self._unrelated_when_cleaned = float((self._cleaned(queries) @ passages.T).mean())

    def question(self, words: str) -> Question:
        vector = self._model.queries([words])[0]
        to_gibberish = float((self._gibberish @ vector).max())
        return Question(self._cleaned(vector), (to_gibberish - self._unrelated) / (1 - self._unrelated))

    def closeness(self, question: Question, cosine: float) -> float:
        """`cosine` is that of a passage with the question's vector."""
        product = cosine * float(numpy.linalg.norm(question.vector))
        return (product - self._unrelated_when_cleaned) / (1 - self._unrelated)

    def _cleaned(self, vectors: Vector) -> Vector:
        return vectors - vectors @ self._empty.T @ self._empty


@lru_cache(maxsize=1)
def scale_of(model: Model) -> Scale:
    return Scale(model)


def _gibberish() -> list[str]:
    chance = random.Random(1)

    def strings(characters: str, shortest: int, longest: int) -> list[str]:
        lengths = (chance.randint(shortest, longest) for _ in range(_GIBBERISH_OF_EACH_KIND))
        return ["".join(chance.choices(characters, k=length)) for length in lengths]

    pairs = map(" ".join, pairwise(strings(ascii_lowercase + digits, 4, 9)))
    han = "".join(map(chr, range(0x4E00, 0x9FA6)))
    return [*strings(ascii_lowercase, 5, 10), *pairs, *strings(han, 3, 5)]
