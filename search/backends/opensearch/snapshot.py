"""The answers of the cluster to one question. A commit may come between two of them."""

import time
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from opensearchpy import OpenSearch

from search.backends.opensearch import cluster, queries
from search.backends.opensearch.queries import Json
from search.backends.plans.conditions import Condition, Native, Phrase, Scoring, all_of, any_of
from search.backends.plans.fields import SEARCHED
from search.backends.plans.snapshot import MOST_FACET_VALUES, Facets, Found, Snapshot
from search.query import cost
from search.query.syntax import Term

# The clock of `cost` does not run while the cluster works, so this one does.
MOST_SECONDS = 20
# Tokens are letters and digits, which need no escaping. The class keeps the upper-case markers out.
_ANY = "[^A-Z]*"
_FIELDS_OF_WORDS = (*SEARCHED, "headings", "names")
# Of each shard.
_PAGES_FOR_COMPLETIONS = 200
_MOST_NEAR_WORDS = 100


class ClusterSnapshot(Snapshot):
    def __init__(self, client: OpenSearch, index: str, shards: int) -> None:
        self._client, self._index, self._shards = client, index, shards
        self._deadline = time.monotonic() + MOST_SECONDS
        self._expected: set[str] = set()
        self._fetched: set[str] = set()
        self._documents_with: Counter[tuple[str, str]] = Counter()
        self._documents = 0

    def _search(self, *bodies: Json, **how: Any) -> list[Json]:
        cost.check_time()
        if time.monotonic() > self._deadline:
            raise cost.TooCostly
        # With a shard missing, pages would be missing unnoticed.
        head = {"allow_partial_search_results": False, "cancel_after_time_interval": f"{MOST_SECONDS}s", **how}
        lines = [line for body in bodies for line in (head, {"size": 0, "track_total_hits": True, **body})]
        answers: list[Json] = self._client.msearch(body=lines, index=self._index)["responses"]
        for answer in answers:
            if "error" in answer:
                raise cluster.meaning_of(answer["status"], answer["error"])
        return answers

    def counts(self, conditions: Sequence[Condition]) -> list[int]:
        answers = self._search(*({"query": queries.query(each)} for each in conditions)) if conditions else []
        return [answer["hits"]["total"]["value"] for answer in answers]

    def top(
        self, matches: Condition, order: Scoring | str, start: int, end: int, with_fingerprints: bool = False
    ) -> tuple[list[Found], int]:
        if end <= start:
            return [], self.count(matches)
        body: Json = {"from": start, "size": end - start, "stored_fields": "_none_"}
        body["docvalue_fields"] = ["fingerprint"] if with_fingerprints else []
        if isinstance(order, str):
            body |= {
                "query": queries.query(matches),
                "sort": [{order: "desc"}, "id"] if order != "id" else [{"id": "desc"}],
            }
            [answer] = self._search(body)
        else:
            body |= {"query": queries.scored(matches, order), "sort": ["_score", "id"]}
            # So that every shard has the same average lengths.
            is_spread = self._shards > 1 and order.uses_priors
            search_type = "dfs_query_then_fetch" if is_spread else "query_then_fetch"
            # The copies of a shard score a little differently, so every page of results must come from the same ones.
            copies = str(zlib.crc32(repr(body["query"]).encode()))
            [answer] = self._search(body, search_type=search_type, preference=copies)
        found = [
            Found(
                page_id=hit["sort"][-1],
                score=0.0 if isinstance(order, str) else hit["sort"][0],
                fingerprint=bytes.fromhex(hit["fields"]["fingerprint"][0]) if with_fingerprints else b"",
            )
            for hit in answer["hits"]["hits"]
        ]
        return found, answer["hits"]["total"]["value"]

    def count_values(self, matches: Sequence[Condition], fields: Sequence[str]) -> Facets:
        wanted = {field: {"terms": {"field": field, "size": MOST_FACET_VALUES}} for field in fields}
        [answer] = self._search({"query": queries.query(any_of(matches)), "aggs": wanted})
        return {field: _buckets(answer["aggregations"][field]) for field in fields}

    def wildcard(self, term: Term, fields: Sequence[str]) -> Condition:
        patterns = list(term.tokens)
        patterns[0] = _ANY * term.open_start + patterns[0]
        patterns[-1] += _ANY * term.open_end
        anywhere = any_of(all_of(_fitting(field, pattern) for pattern in patterns) for field in fields)
        if len(patterns) == 1 or term.has_a_short_open_end:
            return anywhere
        in_a_row = any_of(Native(queries.in_a_row(_span(field, each) for each in patterns)) for field in fields)
        try:
            self.count(in_a_row)
        except cost.TooCostly:
            # Too many words fit to ask where they stand. It is better to find a few pages too many than to miss one.
            if term.open_start:
                raise
            return any_of(all_of([Phrase(field, patterns[:-1]), _fitting(field, patterns[-1])]) for field in fields)
        return in_a_row

    def expect(self, words: Iterable[str]) -> None:
        self._expected.update(words)

    def documents_with(self, field: str, word: str) -> int:
        if word not in self._fetched:
            self._fetch_statistics((self._expected | {word}) - self._fetched)
        return self._documents_with[field, word]

    def documents(self) -> int:
        if not self._fetched:
            self.documents_with("title", "a")
        return self._documents

    def _fetch_statistics(self, words: set[str]) -> None:
        """Each shard knows only its own, and gives them for the words of a made-up document."""
        made_up = dict.fromkeys(_FIELDS_OF_WORDS, " ".join(words))
        body = {"doc": made_up, "term_statistics": True, "positions": False, "offsets": False, "payloads": False}
        self._documents = 0
        for shard in range(self._shards):
            answer = self._client.termvectors(
                index=self._index, body=body, preference=f"_shards:{shard}", realtime=False
            )
            vectors = answer.get("term_vectors", {})
            self._documents += vectors.get("title", {}).get("field_statistics", {}).get("doc_count", 0)
            for field, vector in vectors.items():
                self._documents_with.update(
                    {(field, word): it.get("doc_freq", 0) for word, it in vector["terms"].items()}
                )
        self._fetched |= words

    def words_starting(self, field: str, start: str, within: Condition, most: int) -> dict[str, int]:
        """They are counted in a sample of the pages."""
        words = {"terms": {"field": "words", "include": start + ".*", "size": most, "execution_hint": "map"}}
        sample = {"sampler": {"shard_size": _PAGES_FOR_COMPLETIONS}, "aggs": {"words": words}}
        matches = all_of([_fitting(field, start + _ANY), within])
        [answer] = self._search({"query": queries.query(matches), "aggs": {"sample": sample}})
        return dict(_buckets(answer["aggregations"]["sample"]["words"]))

    def words_near(self, word: str) -> set[str]:
        how = {"suggest_mode": "always", "size": _MOST_NEAR_WORDS, "min_word_length": 1, "accuracy": 0.01}
        how |= {"max_term_freq": 2**30}
        suggesters = {
            f"{field} {typos}": {
                "text": word,
                "term": how | {"field": field, "max_edits": typos, "prefix_length": kept},
            }
            for field in SEARCHED
            for typos, kept in ((1, 0), (2, 2))
        }
        [answer] = self._search({"suggest": suggesters})
        entries = (entry for listed in answer["suggest"].values() for entry in listed)
        return {word} | {each["text"] for entry in entries for each in entry["options"] if not each["text"].isupper()}


def _fitting(field: str, pattern: str) -> Condition:
    return Native({"regexp": {field: pattern}}) if _ANY in pattern else Phrase(field, [pattern])


def _span(field: str, pattern: str) -> Json:
    return (
        {"span_multi": {"match": {"regexp": {field: pattern}}}} if _ANY in pattern else {"span_term": {field: pattern}}
    )


def _buckets(aggregation: Json) -> list[tuple[Any, int]]:
    return [(bucket["key"], bucket["doc_count"]) for bucket in aggregation["buckets"]]
