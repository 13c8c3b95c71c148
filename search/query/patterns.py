"""Regular expressions that find a query's terms in a folded text, much as the index does."""

import re
from os.path import commonprefix

from search.query import analysis
from search.query.syntax import Term

LETTER = f"[^\\W_{analysis.SINGLES}]"
_INSIDE_A_WORD = "-._'/&\u2010\u2011\u2019"


def of(term: Term) -> str:
    """It starts with plain letters, which lets a search for it skip ahead quickly. It does not test for edges."""
    pattern = in_a_row(term.tokens)
    last = term.tokens[-1]
    if term.open_end or term.unfinished:
        return pattern if term.open_start else f"{pattern}{LETTER}{{0,40}}"
    if not term.quoted and (forms := analysis.inflections(last, term.loose)):
        shared = len(commonprefix([last, *forms]))
        endings = sorted({form[shared:] for form in (last, *forms)}, key=len, reverse=True)
        return f"{pattern[: len(pattern) - len(last) + shared]}(?:{'|'.join(endings)})"
    return pattern


def in_a_row(tokens: tuple[str, ...]) -> str:
    pattern = ""
    for before, token in zip(("", *tokens), tokens, strict=False):
        if token in analysis.SUFFIXES:
            pattern += re.escape(analysis.SUFFIXES[token])
        elif token != analysis.GAP:
            is_in_a_run = analysis.RUN.match(before) and analysis.RUN.match(token)
            # A heading may space out its characters.
            between = " ?" if is_in_a_run else r"[\W_]{0,9}"
            pattern += between + token if before else token
    return pattern


def word_that_may_be_joined(term: Term) -> str:
    """Empty unless a text may have the term with punctuation inside it."""
    may_be_joined = term.is_plain and len(term.tokens) == 1 and not term.tokens[0].isdigit() and not term.is_run
    return term.tokens[0] if may_be_joined else ""


def with_punctuation(word: str) -> str:
    """For "wifi", one that finds Wi-Fi. It is slow to build and to search for."""
    return f"[{_INSIDE_A_WORD}]?".join(word)


def without_punctuation(text: str) -> str:
    for sign in _INSIDE_A_WORD:
        text = text.replace(sign, "")
    return text
