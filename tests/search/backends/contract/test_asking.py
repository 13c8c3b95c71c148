"""Filters, counts, access and order, asked of the back end itself."""

from datetime import date

import pytest

from crawls.models import Page, Site
from search.backends.base import Hits, Meaning
from search.query import cost
from search.query.filters import Filters
from search.query.syntax import parse
from tests.support.crawling import add_pages


@pytest.fixture
def visible():
    """The ids of two sites. A third one has a page that may not be seen."""
    docs = add_pages(
        {
            "old": {"published": "2008-09-26"},
            "new": {"published": "2024-01-05"},
            "undated": {},
            "english": {"published": "2015-06-01", "language": "en", "puredata": "green tea, vacuum packed"},
        },
        puredata="green tea",
        language="zh",
    )
    notes = Site.objects.create(name="notes.test", start_urls=[])
    add_pages({"note": "green tea"}, notes, language="ja", media_type="text/plain")
    hidden = Site.objects.create(name="hidden.test", start_urls=[])
    add_pages({"secret": "green tea salaries 工资"}, hidden, language="fr", media_type="application/pdf")
    return [docs.pk, notes.pk]


@pytest.fixture
def find(backend, visible):
    def find(typed, by_date=False, start=0, end=100, **filters):
        return backend.find(parse(typed), visible, Filters(**filters), by_date, start, end)

    return find


def names(page_ids):
    urls = dict(Page.objects.values_list("pk", "url"))
    return [urls[pk].rpartition("/")[2] for pk in page_ids]


def id_of(name):
    return Page.objects.get(url__endswith=f"/{name}").pk


def test_each_filter_narrows_the_pages_and_their_count(find, visible):
    cases = [
        ({"site": visible[1]}, ["note"]),
        ({"language": "zh"}, ["new", "old", "undated"]),
        ({"type": "text"}, ["note"]),
        ({"since": date(2015, 6, 1)}, ["english", "new"]),
        ({"until": date(2015, 6, 1)}, ["english", "old"]),
        ({"since": date(2008, 9, 27), "until": date(2024, 1, 4)}, ["english"]),
        ({"since": date(2024, 1, 1), "until": date(2008, 1, 1)}, []),
        ({"language": "zh", "type": "text"}, []),
        ({"site": 0}, []),
    ]
    for filters, expected in cases:
        hits = find("tea", **filters)
        assert (sorted(names(hits.ids)), hits.total, hits.whole) == (expected, len(expected), len(expected)), filters


def test_a_facet_counts_under_the_other_filters_but_not_its_own(find, visible):
    facets = find("tea", language="zh").facets
    assert facets["language"][0] == ("zh", 3)
    assert dict(facets["language"]) == {"zh": 3, "en": 1, "ja": 1}
    assert (facets["site"], facets["type"]) == ([(visible[0], 3)], [("html", 3)])


def test_counts_include_partial_matches_and_do_not_depend_on_the_range(find):
    for start, end, length in [(0, 100, 5), (0, 0, 0), (1, 3, 2), (4, 10, 1), (50, 60, 0)]:
        hits = find("green tea vacuum", start=start, end=end)
        assert (hits.total, hits.whole, len(hits.ids)) == (5, 1, length)
        assert dict(hits.facets["type"]) == {"html": 4, "text": 1}


def test_by_date_the_newest_come_first_and_the_undated_last(find, visible):
    assert names(find("tea", by_date=True, site=visible[0]).ids) == ["new", "english", "old", "undated"]


def test_by_date_a_whole_match_still_comes_before_a_newer_partial_one(find, visible):
    hits = find("green tea vacuum", by_date=True, site=visible[0])
    assert names(hits.ids) == ["english", "new", "old", "undated"]


def test_no_answer_tells_of_a_site_that_was_not_given(backend, find, visible):
    hidden = Site.objects.get(name="hidden.test").pk
    for hits in (find("salaries"), find("site:hidden.test"), find("salar*"), find("*laries")):
        assert (hits.total, hits.ids, any(hits.facets.values())) == (0, [], False)
    named = find("tea", site=hidden)
    assert (named.total, set(dict(named.facets["site"]))) == (0, set(visible))
    assert "fr" not in dict(find("tea").facets["language"])
    assert backend.best(parse("salaries"), visible) == []
    assert backend.similar_words("salarise", 2, visible) == backend.words_starting("salar", visible) == {}
    assert backend.count_pages(parse("salaries").terms, visible) == [0]
    assert backend.with_run(["工公", "资子"], visible, in_headings=False) == []
    assert backend.keeping_to(parse('"salaries"'), visible, 10) == []
    meaning = Meaning({id_of("secret"): 1}, [id_of("secret")])
    meant = backend.find(parse("pay"), visible, Filters(), False, 0, 10, meaning=meaning)
    assert (meant.total, any(meant.facets.values())) == (0, False)
    assert backend.find(parse("tea"), [], Filters(), False, 0, 10).total == 0


def test_the_best_are_whole_matches_in_the_order_of_a_search(backend, find, visible):
    assert names(backend.best(parse("green tea vacuum"), visible)) == ["english"]
    assert backend.best(parse("tea"), visible) == find("tea").ids


def test_it_says_which_parts_of_a_query_a_page_fails(backend, visible):
    query = parse("tea Coffee milk OR sugar -green")
    assert backend.lacking(query, id_of("old")) == ["Coffee", "milk OR sugar", "-green"]
    assert backend.lacking(parse("tea"), id_of("old")) == []
    assert backend.lacking(parse("tea"), 10**9) is None


def test_it_knows_which_words_the_pages_have(backend, visible):
    for typo in ("vaccum", "facuum", "avcuum", "acuum", "vvacuum"):
        assert backend.similar_words(typo, 1, visible) == {"vacuum": 1}, typo
    assert (backend.similar_words("vaccuun", 1, visible), backend.similar_words("vaccuun", 2, visible)) == (
        {},
        {"vacuum": 1},
    )
    assert backend.words_starting("gr", visible) == {"green": 5}
    assert backend.count_pages(parse("tea vacuums zeppelin").terms, visible) == [5, 1, 0]


def test_it_finds_a_run_from_choices_of_characters(backend, visible):
    add_pages({"titled": {"title": "图书馆"}, "told": "去图书馆", "apart": "图，书馆"})
    choices = ["土图", "书树", "管馆"]
    assert names(backend.with_run(choices, visible, in_headings=True)) == ["titled"]
    assert sorted(names(backend.with_run(choices, visible, in_headings=False))) == ["titled", "told"]


def test_pages_that_are_meant_match_in_part_and_keep_to_filters_phrases_and_exclusions(backend, visible):
    closeness = {id_of("old"): 0.1, id_of("english"): 0.5, id_of("note"): 0.3}
    meaning = Meaning(closeness, matches=list(closeness))

    def found(typed, **filters):
        hits = backend.find(parse(typed), visible, Filters(**filters), False, 0, 10, meaning=meaning)
        assert (hits.whole, hits.total) == (0, len(hits.ids))
        return names(hits.ids)

    assert found("beverage") == ["english", "note", "old"]
    assert found("beverage -vacuum") == ["note", "old"]
    assert found('beverage "vacuum packed"') == found("beverage", language="en") == ["english"]
    meaning.matches.remove(id_of("old"))
    assert found("beverage") == ["english", "note"]
    assert backend.keeping_to(parse("beverage -vacuum"), visible, 3) is None
    assert len(backend.keeping_to(parse("beverage -vacuum"), visible, 4)) == 4


def test_a_costly_query_is_refused(find):
    with pytest.raises(cost.Refused):
        find(" ".join(f"*{letter}" for letter in "abcdefghij"))


def test_with_no_index_it_finds_nothing_and_says_that_pages_are_missing(backend):
    assert backend.find(parse("tea"), [1], Filters(), False, 0, 10) == Hits(is_incomplete=True)
    assert (backend.best(parse("tea"), [1]), backend.lacking(parse("tea"), 1)) == ([], None)


def test_scores_are_on_the_scale_that_reranking_expects(find):
    hits = find("vacuum")
    assert 4 <= hits.by_id[id_of("english")].score / sum(hits.weights.values()) <= 8


def test_articles_match_wholly_and_by_their_own_text(backend, visible):
    sidebar = {"puredata": "green tea\ngreen beans", "article": "green beans", "article_recipe": 1}
    add_pages({"sidebar": sidebar, "listing": {"puredata": "green tea", "listing": True}, "half": "tea"})
    every = list(Page.objects.exclude(url__endswith="old").values_list("pk", flat=True))
    found = backend.articles_among(parse("green tea -vacuum"), visible, Filters(), every)
    assert sorted(names(found)) == ["new", "note", "undated"]
    assert names(backend.articles_among(parse("tea"), visible, Filters(language="en"), every)) == ["english"]
    assert sorted(names(backend.newest_articles(parse("green tea"), visible, Filters(), 1))) == ["new", "note"]
