import pytest
from hypothesis import given
from hypothesis import strategies as st

from search.query import syntax


@given(st.text(max_size=30))
def test_every_term_of_any_query_has_tokens(text):
    query = syntax.parse(text)
    assert all(term.tokens and all(term.tokens) for term in [*query.terms, *query.unwanted])


@pytest.mark.parametrize("name", syntax.OPERATORS)
def test_each_operator_is_read_in_any_case_and_can_be_excluded(name):
    query = syntax.parse(f"{name.upper()}:Tea -{name}: milk")
    assert (query.wanted, query.unwanted) == ([[syntax.Term(("tea",), name)]], [syntax.Term(("milk",), name)])


def test_an_operator_may_be_typed_on_a_turkish_keyboard():
    assert syntax.parse("TİTLE:tea") == syntax.parse("tıtle:tea") == syntax.parse("title:tea")


def test_an_unknown_operator_is_just_words():
    assert syntax.parse("flavour:tea").terms == [syntax.Term(("flavour", "tea"))]
