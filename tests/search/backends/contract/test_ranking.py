import pytest

from tests.support.crawling import add_pages, found, search

FILLER = " and some other plain words" * 3


@pytest.mark.parametrize(
    ("query", "better", "worse"),
    [
        ("running", "running" + FILLER, "runs" + FILLER),
        ("tea", {"title": "Tea", "puredata": "tea" + FILLER}, {"title": "Cups", "puredata": "tea" + FILLER}),
        ("tea", {"headings": "tea", "puredata": "tea" + FILLER}, "tea" + FILLER),
        ("tea", "tea" + FILLER, {"puredata": "tea tea\n" + FILLER, "menus": [[0, 8]]}),
        ("green tea", "green tea" + FILLER, f"green{FILLER} tea"),
        ("green tea", "green mint tea" + FILLER, f"green mint{FILLER} tea"),
        ("插入 表格", "插入表格，说明文字", "表格说明，插入文字"),
    ],
    ids=["exact form", "title", "heading", "content over menu", "phrase", "nearness", "chinese phrase"],
)
def test_the_better_page_comes_first(db, query, better, worse):
    add_pages({"worse": worse, "better": better, "worse-too": worse, "x": "nothing", "y": "running"})
    assert [name for name in found(query) if name != "y"][0] == "better"


def test_articles_come_before_listings_and_those_before_matches_outside_the_article(db):
    def with_article(article, rest="", **more):
        return {"headline": "News", "article": article, "puredata": f"{rest}\n{article}", "article_recipe": 1} | more

    add_pages(
        {
            "sidebar": with_article("cups", rest="tea tea tea", title="tea"),
            "listing": with_article("tea tea tea", listing=True),
            "article": with_article("tea" + FILLER * 9),
        }
    )
    assert found("tea") == ["article", "listing", "sidebar"]
    assert [found("tea", limit=1, offset=offset) for offset in (1, 2)] == [["listing"], ["sidebar"]]
    folded = search("tea", fold=True)
    assert (len(folded.items), folded.folded_outside_article, folded.total) == (2, 1, 3)
