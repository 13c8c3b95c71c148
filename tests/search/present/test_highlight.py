import pytest

from search.present.highlight import Highlighter
from search.query import syntax


def marks(marked):
    return [text for text, is_hit in marked.pieces() if is_hit]


@pytest.mark.parametrize(
    ("query", "text", "expected"),
    [
        ("图书馆", "本圖書館…的图书馆", ["圖書館", "图书馆"]),
        ("strasse cafe", "…… Straße Cafe\u0301 cafeteria", ["Straße", "Cafe\u0301"]),
        ("run", "Running prunes runs", ["Running", "runs"]),
        ("c++", "C, C++ and abc++", ["C++"]),
        ("element django", "getElementById 用Django5", ["Element", "Django"]),
        ("libr* *ook*", "Library books", ["Library", "ook"]),
        ("max_retry -x", "x max_retry retry", ["max_retry"]),
    ],
)
def test_words_are_marked_as_the_page_writes_them(query, text, expected):
    assert marks(Highlighter(syntax.parse(query)).mark(text)) == expected


def test_the_snippet_is_the_passage_with_most_of_the_query():
    text = "Green paint. " + "Other things here. " * 50 + "We serve green tea at noon. " + "Tea " + "more " * 99
    snippet = Highlighter(syntax.parse("green tea")).snippet(text, [])
    assert snippet.text.startswith("… We serve green tea")
    assert len(snippet.text) < 260


def test_content_makes_a_better_snippet_than_a_menu():
    text = "Tea\n" + "Link\n" * 80 + "All about tea."
    assert Highlighter(syntax.parse("tea")).snippet(text, [(0, 404)]).text == "All about tea."
