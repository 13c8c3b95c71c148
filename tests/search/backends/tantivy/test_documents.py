"""Queries are split in Python, and pages by Tantivy. A page would be missed wherever the two differed."""

import sys

from hypothesis import given
from hypothesis import strategies as st

from search.backends.tantivy import documents
from search.query import analysis


def test_python_and_tantivy_take_the_same_characters_for_letters_and_digits():
    """If an upgrade of either library fails this, correct `_NEWER_THAN_THE_INDEX` in analysis.py."""
    surrogates = range(0xD800, 0xE000)
    every_character = " ".join(chr(code) for code in range(sys.maxunicode + 1) if code not in surrogates)
    differing = set(analysis.split(every_character)) ^ set(documents.tokenizer().analyze(every_character))
    assert sorted(f"{ord(char):04x}" for char in differing) == []


def test_vowel_marks_and_long_words_stay_whole_in_both():
    text = "किताबें น้ำ a_b " + "x" * 300
    expected = ["किताबें", "น", "ำ", "a", "b", "x" * 300]
    assert analysis.split(text) == documents.tokenizer().analyze(text) == expected


@given(st.text())
def test_any_text_is_split_alike(text):
    spaced = analysis.spaced(text)
    assert analysis.split(spaced) == documents.tokenizer().analyze(spaced)
