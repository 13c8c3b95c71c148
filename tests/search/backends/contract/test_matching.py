import random

import pytest

from crawls.models import Site
from search.query import analysis
from tests.support.crawling import add_pages, found, search

CORPUS = {
    "library": "市立图书馆周末供应绿茶",
    "shelf": "地图和书架",
    "comma": "看图，书在这",
    "django": "我们用Django5搭建网站",
    "cpp": "Learning C++",
    "sharp": "Learning C#",
    "vitamin": "Vitamin C",
    "retry": "set max_retry_count with getElementById in v2.10.3 on 192.168.1.20",
    "who": "The Who",
    "odd": 'Write to help@a.test about tea+ (draft 27" screen --verbose 100% std::vector * 🍵',
    "accents": "Café Straße ﬁnance ＡＢＣ Acme™ 𠮷",
    "asian": "がっこうへ行く 도서관에서 ｶﾞｲﾄﾞ",
    "runs": "He runs and studies",
    "running": "She is running",
    "titled": {"title": "Annual report", "puredata": "figures"},
}


@pytest.mark.parametrize(
    "cases",
    [
        {"图书": "library", "书馆": "library", "茶": "library", "圖書館": "library", "图书　绿茶": "library"},
        {"django5": "django", "搭建": "django", "Django5搭建": "django", "django": "django"},
        {"C++": "cpp", "c#": "sharp", "Ｃ＋＋": "cpp", "the who": "who"},
        dict.fromkeys(
            ["max_retry_count", "retry", "getelementbyid", "element", "v2.10.3", "168.1", "max_ret*"], "retry"
        ),
        dict.fromkeys(
            ["help@a.test", "tea+", "(draft", '27" screen', "--verbose", "*", "100%", "std::vector", "🍵"], "odd"
        ),
        dict.fromkeys(["CAFE", "cafe\u0301", "strasse", "finance", "abc", "acme", "𠮷"], "accents"),
        dict.fromkeys(["がっこう", "か\u3099っこう", "서관", "ガイド"], "asian") | {"かっこう": ""},
        {"run": "running runs", "study": "runs", '"running"': "running", "runn*": "running", "*tudie*": "runs"},
        {"learning -c++": "sharp", "learning －c#": "cpp", "-learning": "", "who OR 绿茶": "library who"},
        {'"who the"': "", "“the who”": "who", "图书，绿茶？": "library", '书 -"图书"': "comma shelf"},
        {"title:annual": "titled", "title：figures": "", "url:vitamin": "vitamin", "report figures": "titled"},
        {"site:DOCS.test vitamin": "vitamin", "site:http://docs.test/who": "who", "site:s.test vitamin": ""},
    ],
    ids=lambda cases: next(iter(cases)).encode("unicode_escape").decode(),
)
def test_queries_match_these_pages_wholly_and_no_others(db, cases):
    add_pages(CORPUS)
    assert {query: " ".join(sorted(found(query))) for query in cases} == cases


def test_the_index_finds_exactly_what_a_plain_scan_does(db):
    rng = random.Random(4)
    alphabet = [*"图书馆茶绿々あカー한국𠮷"] * 4 + [*"，。 \n", " ab ", "x9"]
    texts = {str(n): "".join(rng.choices(alphabet, k=rng.randrange(1, 300))) for n in range(60)}
    add_pages(texts)
    for _ in range(200):
        run = rng.choice(analysis.RUN.findall(rng.choice(list(texts.values()))) or ["茶"])
        start = rng.randrange(len(run))
        query = run[start : start + rng.randint(1, 8)]
        assert set(found(query)) == {name for name, text in texts.items() if query in text}, query


def test_a_word_is_found_at_the_far_end_of_a_long_page_and_in_a_menu(db):
    text = "home 首页\n" + "填充 filler " * 100_000 + "x" * 300 + " 龙井 oolong"
    add_pages({"long": {"puredata": text, "menus": [[0, 8]]}})
    assert [found(query) for query in ("龙井", "oolong", "x" * 300, "首页")] == [["long"]] * 4
    assert search("龙井").items[0].snippet.text.endswith("龙井 oolong")


def test_no_query_is_an_error(db):
    add_pages(CORPUS)
    rng = random.Random(7)
    pieces = [
        *'"-*|:()[]\\/+#.,，“ 　\0\n茶ǅ\u0e31\u0301',
        " OR ",
        "site:",
        "title:",
        "url:",
        "tea",
        "图书馆",
        "c",
        "½",
    ]
    for _ in range(500):
        query = "".join(rng.choices(pieces, k=rng.randint(1, 7)))
        results = search(query)
        assert results.total == len(results.items), query
        assert results.total < len(CORPUS) or "url:" in query, query
        assert results.notice == "" or results.is_corrected, query


def test_a_question_without_spaces_finds_partial_matches_after_the_whole_ones(db):
    add_pages({"whole": "问：如何插入表格？", "most": "在文档中插入表格的方法。" * 5, "little": "如何泡茶"})
    results = search("如何插入表格")
    assert [(item.url[17:], item.partial) for item in results.items] == [("whole", False), ("most", True)]
    assert (results.total, results.whole) == (2, 1)
    assert ("插入表格", True) in results.items[1].snippet.pieces()


def test_paging_crosses_from_whole_to_partial_matches_without_gap_or_repeat(db):
    add_pages({f"w{n}": "green tea cup" for n in range(7)} | {f"p{n}": "green tea" for n in range(6)} | {"x": "cup"})
    items = [item for offset in range(0, 15, 5) for item in search("green tea cup", limit=5, offset=offset).items]
    assert [item.partial for item in items] == [False] * 7 + [True] * 6
    assert len({item.url for item in items}) == 13


def test_a_misspelling_gets_a_suggestion(db):
    add_pages({"a": "routine vacuum of tables"}, Site.objects.create(name="a.test", start_urls=[]))
    assert search("vaccum tables").suggestion == "vacuum tables"
    assert search("vacuum tables").suggestion == ""
