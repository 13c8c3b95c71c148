import random
import string
from types import SimpleNamespace

import pytest

from crawls.models import Page, Site
from search.query import pinyin
from tests.support.crawling import add_pages, found, search
from tests.support.school import SCHOOL, paths

pytestmark = pytest.mark.usefixtures("db")


def test_a_query_that_matches_nothing_gets_the_results_of_its_correction(crawled):
    crawled(SCHOOL)
    cases = {
        "图书管": ("图书馆", "/library"),
        "圖書管": ("图书馆", "/library"),
        "韩佳": ("寒假", "/holiday/2027"),
        "tushuguan": ("图书馆", "/library"),
        "TuShuGuan": ("图书馆", "/library"),
        "tu shu guan": ("图书馆", "/library"),
        "图书guan": ("图书馆", "/library"),
        "tushuguan怎么走": ("图书馆怎么走", "/library"),
        "tushug": ("图书馆", "/library"),
        "tsg": ("图书馆", "/library"),
        "tshg": ("图书馆", "/library"),
        "tushuguan 闭馆": ("图书馆 闭馆", "/library"),
        "lvcha": ("绿茶", "/tea"),
        "lvchachongpao": ("绿茶 冲泡", "/tea"),
        "yinhang": ("银行", "/bank"),
        "chongqing": ("重庆", "/bank"),
        "xian": ("西安", "/bank"),
        "xi'an": ("西安", "/bank"),
        "migartions": ("migrations", "/migrations"),
        "Databse SCHEMA": ("database SCHEMA", "/migrations"),
        "niddleware": ("middleware", "/middleware"),
        "middlew": ("middleware", "/middleware"),
        "commandline": ("command line", "/middleware"),
        "select_relatd": ("select_related", "/queries"),
    }
    answers = {query: search(query) for query in cases}
    assert {query: (each.suggestion, *paths(each)[:1]) for query, each in answers.items()} == cases
    assert [query for query, each in answers.items() if not each.is_corrected] == []


def test_a_homophone_inside_a_question_is_offered(crawled):
    crawled(SCHOOL)
    results = search("图书管几点关门")
    assert (results.suggestion, paths(results)[0]) == ("图书馆几点关门", "/library")


def test_the_answer_says_that_it_was_corrected_and_can_be_had_as_typed(client, admin):
    add_pages({f"p{n}": "routine vacuum" for n in range(12)})
    answer = client.get("/api/search?q=vaccum&offset=10").json()
    assert (answer["corrected"], answer["suggestion"], answer["total"]) == (True, "vacuum", 12)
    assert "“vaccum”" in answer["notice"]
    assert [each["partial"] for each in answer["results"]] == [True, True]
    as_typed = client.get("/api/search?q=vaccum&correct=false").json()
    assert (as_typed["total"], as_typed["suggestion"], "corrected" in as_typed) == (0, "vacuum", False)

    shown = client.get("/?q=vaccum").text
    assert all(part in shown for part in ("results for “vacuum”", "correct=false", "<mark>vacuum</mark>"))
    assert "Did you mean" in client.get("/?q=vaccum&correct=false").text
    assert "没有网页" in client.get("/?q=vaccum", headers={"Accept-Language": "zh-CN"}).text


def test_phrases_exclusions_and_words_that_a_page_has_are_not_corrected():
    add_pages({"a": "routine vacuum", "b": "card", "c": "cart 图书馆 图书管理"})
    phrase = search('"routine vaccum"')
    assert (phrase.total, phrase.suggestion) == (0, '"routine vacuum"')
    assert (found("routine -vaccum"), found("cart"), found("图书管")) == (["a"], ["c"], ["c"])
    assert search("vaccum -vaccum").suggestion == "vacuum -vaccum"
    assert search("title:vaccum").total == search("vaccum2").total == 0


def test_no_correction_comes_from_a_hidden_page_or_gives_away_that_it_has_the_word(client):
    add_pages({"a": "salads"}, Site.objects.create(name="open.test", start_urls=[], access="public"))
    queries = ["salarise", "salaries", "salari", "salad", "gongzibiao", "gzb", "工资标", "paybands"]

    def answers():
        return [client.get(path, {"q": query}).json() for query in queries for path in ("/api/search", "/suggest")]

    before = answers()
    hidden = Site.objects.create(name="hidden.test", start_urls=[])
    add_pages({"b": {"title": "工资表 salaries", "puredata": "工资表 salaries pay bands"}}, hidden)
    assert answers() == before


def test_a_correction_follows_an_edit():
    add_pages({"a": {"title": "图书馆", "puredata": "vacuum"}})
    assert (search("tsg").suggestion, search("vaccum").suggestion) == ("图书馆", "vacuum")
    add_pages({"a": {"title": "体育馆", "puredata": "other"}})
    assert Page.objects.count() == 1
    assert (search("tsg").suggestion, search("vaccum").suggestion, search("tyg").suggestion) == ("", "", "体育馆")


def test_any_one_slip_in_a_long_word_is_mended():
    rng = random.Random(5)
    words = ["".join(rng.choices(string.ascii_lowercase, k=9)) for _ in range(40)]
    add_pages({"a": " ".join(words)})
    for word in words:
        at = rng.randrange(len(word) - 1)
        letter = rng.choice(string.ascii_lowercase)
        slips = [word[at + 1], letter + word[at + 1], letter + word[at : at + 2], word[at + 1] + word[at]]
        typo = word[:at] + rng.choice(slips) + word[at + 2 :]
        assert search(typo).suggestion == ("" if typo == word else word), typo


def test_the_readings_are_those_that_pypinyin_gives():
    from pypinyin import lazy_pinyin

    for word in ("图书馆", "银行", "重庆", "出差", "音乐", "绿色", "厦门", "会计"):
        ways = [way for way in pinyin.in_full("".join(lazy_pinyin(word))) if len(way) == len(word)]
        assert any(all(map(str.__contains__, way, word)) for way in ways), word


def test_a_homophone_is_offered_where_the_typed_characters_meet_only_by_chance():
    add_pages({"library": {"title": "图书馆", "puredata": "图书馆八点开门。"}, "staff": "招聘图书管理员一名。"})
    results = search("图书管")
    assert (results.suggestion, results.is_corrected, found("图书管")) == ("图书馆", False, ["staff"])
    assert search("图书馆").suggestion == search("管理员").suggestion == ""


def test_a_correction_is_never_applied_to_a_phrase_or_an_exclusion():
    add_pages({"old": "The old library hours"})
    assert search('libary -"old libary"').suggestion == 'library -"old libary"'
    results = search('"libary hours" libary')
    assert (results.suggestion, results.is_corrected) == ('"library hours" library', False)


def test_an_export_has_no_results_of_a_correction(client, admin):
    add_pages({"hours": "library hours"})
    exports = {query: b"".join(client.get("/", {"q": query, "format": "csv"})) for query in ("library", "libary")}
    assert [b"docs.test/hours" in export for export in exports.values()] == [True, False]


def test_a_guess_is_only_offered():
    add_pages({"a": {"title": "流感疫苗接种通知", "puredata": "Free at the desk, and you can pay there."}})
    add_pages({"b": {"title": "财务和人事处", "puredata": "二楼"}})
    guesses = {query: search(query) for query in ("fee", "gym", "hr", "cat")}
    assert [results.suggestion for results in guesses.values()] == ["free", "感疫苗", "和人", ""]
    assert not any(results.total for results in guesses.values())
    assert [search(query).is_corrected for query in ("dsek", "lgym", "liuganzhen")] == [True] * 3


def test_a_stray_character_does_not_keep_a_short_homophone_from_being_mended():
    add_pages({"canteen": {"title": "食堂", "puredata": "食堂在一楼。"}, "exam": "笔试在周一。"})
    assert found("试堂", partial=True) == ["canteen"]


def test_the_usual_spelling_is_offered_where_one_page_has_made_the_same_typo():
    add_pages({f"p{n}": "regular expressions" for n in range(20)} | {"typo": "regular expresions"})
    results = search("regular expresions")
    assert (results.suggestion, results.whole) == ("regular expressions", 1)


def test_the_initials_of_two_words_of_one_headline_find_it():
    add_pages({"fees": {"title": "关于停车场夜间收费的通知", "puredata": "每小时两元。"}})
    add_pages({"other": {"title": "体测安排", "puredata": "周一"}, "more": {"title": "身份登记", "puredata": "周二"}})
    assert (search("tcsf").suggestion, found("tcsf", partial=True)) == ("停车 收费", ["fees"])


def test_building_the_pinyin_tables_does_not_use_up_the_first_querys_time(monkeypatch):
    add_pages({"parking": {"title": "停车场收费", "puredata": "每小时两元。"}})
    # A clock that only the building of the tables moves.
    seconds = [0]
    without_tone = pinyin._without_tone
    monkeypatch.setattr("search.query.cost.time", SimpleNamespace(thread_time=lambda: seconds[0]))
    monkeypatch.setattr(pinyin, "_without_tone", lambda reading: seconds.insert(0, 1) or without_tone(reading))
    for table in (pinyin._readings, pinyin._characters):
        table.cache_clear()
    assert search("tingchechang").suggestion == "停车场"
    assert seconds[0] == 1
