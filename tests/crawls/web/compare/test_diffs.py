import random
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawls.web.compare import diffs


def changed(old, new):
    return [piece for passage in diffs.compare(old, new) for piece in passage if piece[0] != "same"]


def lines(count):
    return [f"line {number} 茶\n" for number in range(count)]


def steps(old, new):
    """The calls that a comparison makes, those into C included."""
    count = 0

    def note(*event):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        diffs.compare(old, new)
    finally:
        sys.setprofile(None)
    return count


EDITS = {
    "every other line": lambda old: (old, [f"new {line}" if n % 2 else line for n, line in enumerate(old)]),
    "every line": lambda old: (old, [f"new {line}" for line in old]),
    "reversed": lambda old: (old, old[::-1]),
    "two lines repeated": lambda old: [random.Random(seed).choices(["a\n", "b\n"], k=len(old)) for seed in (1, 2)],
    "one long line": lambda old: [random.Random(seed).choices("绿茶红图书馆", k=10 * len(old)) for seed in (1, 2)],
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_ten_times_the_lines_take_about_ten_times_the_work(edit):
    small, large = (steps(*map("".join, edit(lines(count)))) for count in (1000, 10_000))
    assert large < 13 * small


def test_chinese_changes_by_character_and_english_by_word():
    assert changed("供应绿茶\ngreen tea\n", "供应红茶\ngreen teas\n") == [
        ("del", "绿"),
        ("ins", "红"),
        ("del", "tea"),
        ("ins", "teas"),
    ]


def test_a_long_text_shows_only_what_changed_even_after_a_long_insertion():
    old, inserted = lines(3000), "added\n" * 500
    new = [*old[:1000], inserted, *old[1000:2000], "line 2000 水\n", *old[2001:2900]]
    expected = [("ins", inserted), ("del", "茶"), ("ins", "水"), ("del", "".join(old[2900:]))]
    assert changed("".join(old), "".join(new)) == expected


def test_a_word_added_to_every_line_is_all_that_is_shown():
    assert set(changed("".join(lines(500)), "".join(f"new {line}" for line in lines(500)))) == {("ins", "new ")}


@given(st.sampled_from([2, 20, 500]), st.integers(1, 600), st.integers())
def test_the_pieces_add_up_to_both_versions(vocabulary, length, seed):
    rng = random.Random(seed)
    words = [f"w{number} " for number in range(vocabulary)] + ["茶", " "]
    old = rng.choices(words, k=length)
    new = [word if rng.random() < 0.8 else "".join(rng.choices(words, k=rng.randint(0, 3))) for word in old]
    old, new = "".join(old), "".join(new) + "end"
    [pieces] = diffs.compare(old, new)
    assert "".join(text for tag, text in pieces if tag != "ins") == old
    assert "".join(text for tag, text in pieces if tag != "del") == new
