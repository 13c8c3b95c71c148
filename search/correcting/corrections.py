"""What a visitor may have meant by a query that no page, or hardly any, matches wholly."""

import re
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

from search.backends import configured
from search.backends.base import Elsewhere
from search.correcting import sounds, typos
from search.query import cost, pinyin, questions
from search.query.folding import Folded, fold
from search.query.syntax import OPERATORS, Query, Term

_MOST_WORDS = 6
_SHORTEST_TYPO = 3
_SURE_OF_A_HOMOPHONE_FROM = 3
_LONGEST_BY_CHANCE = 4
_LETTERS = re.compile("[a-z]{2,60}")
_HAN = re.compile("[\u4e00-\u9fff]+")
_ITEM = re.compile(r'[^\s"＂“「『]*["＂“「『][^"＂”」』]*["＂”」』]|\S+')
_NOT_TO_BE_TOUCHED = re.compile(rf"[-－]|(?:{'|'.join(OPERATORS)})[:：]|.*\*", re.IGNORECASE)


class Trust(IntEnum):
    """When a correction's results are shown in place of the query's own."""

    # It is only offered, because it is a guess, or because a phrase is exact.
    NEVER = 0
    IF_NOTHING_MATCHES = 1
    # Also in place of partial matches, if some page matches the correction wholly.
    IF_WHOLE = 2
    ALWAYS = 3


class Correction(NamedTuple):
    text: str = ""
    trust: Trust = Trust.NEVER


def of(typed: str, query: Query, sites: Sequence[int], seconds: float, near_pages: Sequence[int] = ()) -> Correction:
    """Its text is empty if there is none. No word is begun after `seconds` of CPU time."""
    mends: dict[str, Correction] = {}
    with cost.limited(seconds), suppress(Elsewhere, cost.Refused):
        unknown = _unknown(query, sites)
        if whole := _pinyin_in_pieces(query, unknown, sites):
            return Correction(whole, Trust.ALWAYS)
        for word, term in list(unknown.items())[:_MOST_WORDS]:
            cost.check_time()
            mend = _mend_run(word, near_pages, sites) if term.is_run else _mend_letters(word, term, sites)
            if mend.text and fold(mend.text) != word:
                mends[word] = mend._replace(trust=Trust.NEVER) if term.quoted else mend
    if not mends:
        return Correction()
    text = _with_all_mends(typed, mends)
    return Correction(text, min(mend.trust for mend in mends.values())) if text != typed else Correction()


def likelier(typed: str, query: Query, sites: Sequence[int], seconds: float) -> str:
    """For a query that a few pages do have, but perhaps by chance. Empty if there is none.

    图书管理 has 图书管, and a page may have made the same typo.
    """
    run = fold(typed.strip())
    with cost.limited(seconds), suppress(Elsewhere, cost.Refused):
        if _HAN.fullmatch(run) and _SURE_OF_A_HOMOPHONE_FROM <= len(run) <= _LONGEST_BY_CHANCE:
            word = sounds.word_for(pinyin.sounding_like(run), sites, only_in_headings=True)
            return "" if fold(word) == run else word
        words = [term.tokens[0] for term in query.terms if term.is_plain and not term.unfinished]
        for word in filter(_LETTERS.fullmatch, words[:_MOST_WORDS]):
            if usual := typos.usual_spelling(word, sites):
                text = _with_all_mends(typed, {word: Correction(usual)})
                return "" if text == typed else text
    return ""


def _unknown(query: Query, sites: Sequence[int]) -> dict[str, Term]:
    """The words and runs that no page has, each with the term that it is from."""
    words: dict[str, Term] = {}
    # A word that is also in a phrase is taken from there.
    phrases_last = sorted(query.terms, key=lambda term: term.quoted)
    for term in (term for term in phrases_last if not term.field and not term.is_wildcard):
        if term.is_run:
            words |= dict.fromkeys(filter(_HAN.fullmatch, questions.subjects(term.tokens)), term)
        else:
            words |= dict.fromkeys(filter(_LETTERS.fullmatch, term.tokens), term)
    alone = [
        Term(tuple(word) if term.is_run else (word,), unfinished=term.unfinished and word == term.tokens[-1])
        for word, term in words.items()
    ]
    pages = configured.backend().count_pages(alone, sites)
    return {word: term for (word, term), count in zip(words.items(), pages, strict=True) if not count}


def _pinyin_in_pieces(query: Query, unknown: dict[str, Term], sites: Sequence[int]) -> str:
    """For `tu shu guan`, `xi'an` and `图书guan`, whose pieces are too short to mean anything alone."""
    if not query.is_plain or not any(map(_LETTERS.fullmatch, unknown)):
        return ""
    pieces = [token for term in query.terms for token in term.tokens]
    choices = []
    for piece in pieces:
        if _HAN.fullmatch(piece):
            choices.append(piece)
        elif syllables := [way for way in pinyin.in_full(piece) if len(way) == 1]:
            choices += syllables[0]
        else:
            return ""
    return sounds.of_syllables(tuple(choices), sites) if len(choices) > 1 else ""


def _mend_run(run: str, near_pages: Sequence[int], sites: Sequence[int]) -> Correction:
    mended = sounds.mend_homophones(run, near_pages, sites)
    if len(run) >= _SURE_OF_A_HOMOPHONE_FROM:
        return Correction(mended, Trust.IF_WHOLE)
    # Most words of two characters sound like some other.
    is_half_right = not set(run).isdisjoint(fold(mended))
    is_sure = is_half_right and configured.backend().with_run(fold(mended), sites, in_headings=True)
    return Correction(mended, Trust.IF_WHOLE if is_sure else Trust.IF_NOTHING_MATCHES)


def _mend_letters(word: str, term: Term, sites: Sequence[int]) -> Correction:
    stands_alone = len(term.tokens) == 1
    if stands_alone and (chinese := sounds.of_pinyin(word, sites)):
        # Many English words are two syllables of pinyin, such as "china" and "bike".
        return Correction(chinese, Trust.ALWAYS if len(chinese) > 2 else Trust.IF_WHOLE)
    typo = typos.mend(word, sites) if len(word) >= _SHORTEST_TYPO else None
    if typo and typo.is_sure:
        return Correction(typo.word, Trust.IF_WHOLE)
    has_a_vowel = not set(word).isdisjoint("aeiou")
    if stands_alone and not (typo and has_a_vowel) and (chinese := sounds.of_initials(word, sites)):
        trust = Trust.IF_NOTHING_MATCHES if has_a_vowel else Trust.IF_WHOLE
        has_a_word = any(sounds.is_a_word(each, sites) for each in chinese.split())
        return Correction(chinese, trust if has_a_word else Trust.NEVER)
    if typo:
        return Correction(typo.word, Trust.IF_NOTHING_MATCHES if typo.is_likely else Trust.NEVER)
    if stands_alone:
        chinese = sounds.of_pinyin(word, sites, unfinished=True) or sounds.of_start_of_pinyin(word, sites)
        return Correction(chinese, Trust.IF_NOTHING_MATCHES)
    return Correction()


def _with_all_mends(typed: str, mends: dict[str, Correction]) -> str:
    return _ITEM.sub(lambda item: _with_mends(item[0], mends), typed)


def _with_mends(item: str, mends: dict[str, Correction]) -> str:
    """`item` is a phrase in quotes, or else what stands between two spaces."""
    if _NOT_TO_BE_TOUCHED.match(item):
        return item

    folded = Folded(item)
    wrong = (word if _HAN.fullmatch(word) else f"(?<![a-z0-9]){word}(?![a-z0-9])" for word in mends)
    pieces: list[str] = []
    kept_from = 0
    for found in re.finditer("|".join(sorted(wrong, key=len, reverse=True)), folded.text):
        pieces += item[kept_from : folded.origin(found.start())], mends[found[0]].text
        kept_from = folded.origin(found.end())
    return "".join(pieces) + item[kept_from:]
