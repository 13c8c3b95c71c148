"""Conditions and scores as OpenSearch's queries."""

from collections.abc import Iterable, Mapping
from typing import Any

from search.backends.plans import conditions
from search.backends.plans.conditions import BestOf, Condition, Flat, Frequency, Score, Scoring

Json = dict[str, Any]

_NOTHING: Json = {"match_none": {}}


def query(condition: Condition) -> Json:
    match condition:
        case conditions.Phrase():
            return _phrase(condition)
        case conditions.AnyOf(options):
            return {"bool": {"should": list(map(query, options)), "minimum_should_match": 1}} if options else _NOTHING
        case conditions.AllOf(needed, without):
            both = {"filter": list(map(query, needed)), "must_not": list(map(query, without))}
            return {"bool": both} if needed else _NOTHING
        case conditions.Value(field, value):
            return {"term": {field: value}}
        case conditions.AnyValue(field, values):
            return {"terms": {field: values}}
        case conditions.Between(field, lowest, highest):
            return {"range": {field: {"gte": lowest, "lte": highest}}}
        case conditions.Run(field, choices):
            return in_a_row({"span_or": {"clauses": [{"span_term": {field: c}} for c in each]}} for each in choices)
        case conditions.Native():
            native: Json = condition.query
            return native
    return {"match_all": {}}


def in_a_row(spans: Iterable[Json]) -> Json:
    return {"span_near": {"clauses": list(spans), "slop": 0, "in_order": True}}


def _phrase(words: conditions.Phrase, boost: float = 1) -> Json:
    if len(words.tokens) == 1:
        return {"term": {words.field: {"value": words.tokens[0], "boost": boost}}}
    return {"match_phrase": {words.field: {"query": " ".join(words.tokens), "slop": words.slop, "boost": boost}}}


def scored(matches: Condition, scoring: Scoring) -> Json:
    summed = {"bool": {"filter": [query(matches)], "should": list(map(_score, scoring.scores))}}
    if not scoring.uses_priors:
        return summed
    factors = [{"field_value_factor": {"field": "prior", "missing": 1}}, *_weights(scoring.site_weights)]
    return {"function_score": {"query": summed, "functions": factors}}


def _weights(by_site: Mapping[int, float]) -> list[Json]:
    return [{"filter": {"term": {"site": site}}, "weight": weight} for site, weight in by_site.items()]


def _score(score: Score) -> Json:
    match score:
        case Flat(matches, weight):
            return {"constant_score": {"filter": query(matches), "boost": weight}}
        case Frequency(words, weight):
            # A scripted similarity scores a phrase once for each of its tokens.
            return _phrase(words, weight / len(words.tokens))
        case BestOf(scores, others_share):
            return (
                {"dis_max": {"queries": list(map(_score, scores)), "tie_breaker": others_share}} if scores else _NOTHING
            )
