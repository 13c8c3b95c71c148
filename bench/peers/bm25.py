"""Plain BM25: characters and their pairs for Chinese, stems for English, and no word that a page must have."""

import math
import re
from collections import Counter, defaultdict

import Stemmer

_K1 = 1.2
_B = 0.75
_stemmer = Stemmer.Stemmer("english")


def _tokens(text: str) -> list[str]:
    runs = re.findall("[\u3400-\u9fff]+", text)
    chinese = [run[start : start + size] for run in runs for size in (1, 2) for start in range(len(run) - size + 1)]
    return chinese + _stemmer.stemWords(re.findall("[^\\W_\u3400-\u9fff]+", text.lower()))


class Field:
    """One text of each page, by the pages' names."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._lengths = {}
        self._postings: dict[str, dict[str, int]] = defaultdict(dict)
        for name, text in texts.items():
            counts = Counter(_tokens(text))
            self._lengths[name] = counts.total()
            for token, count in counts.items():
                self._postings[token][name] = count
        self._mean_length = sum(self._lengths.values()) / len(texts)

    def scores(self, query: str) -> Counter[str]:
        scores: Counter[str] = Counter()
        for token in _tokens(query):
            postings = self._postings.get(token, {})
            rarity = math.log(1 + (len(self._lengths) - len(postings) + 0.5) / (len(postings) + 0.5))
            for name, count in postings.items():
                length = 1 - _B + _B * self._lengths[name] / self._mean_length
                scores[name] += rarity * count * (_K1 + 1) / (count + _K1 * length)
        return scores


def first_ten(fields: list[Field], query: str) -> list[str]:
    """The scores of the fields are added up."""
    scores = sum((field.scores(query) for field in fields), Counter[str]())
    return [name for name, _score in scores.most_common(10)]
