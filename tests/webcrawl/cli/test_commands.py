import json
import socket

import pytest

from tests.support.server import Reply, page

SITE = {
    "/": page("welcome", "/a", "/gone", title="Home"),
    "/a": Reply("<meta charset=gb2312><title>图书馆</title>周末供应绿茶 \x1b[2J".encode("gbk"), type="text/html"),
}


def test_a_crawl_on_an_empty_folder_can_be_searched_and_exported(product, serve):
    site = serve(SITE)
    summary = product.run("crawl", "-u", site.origin.removeprefix("http://"), "-d", 9, "-t", 15, "-o", 10).stdout
    assert summary.startswith("Finished: 2 pages")
    assert product.sql("SELECT COUNT(*) FROM crawls_changedpage") == [(0,)]
    answer = product.search("绿茶")
    assert (answer["total"], answer["results"][0]["title"]) == (1, "图书馆")
    assert product.search("welcome", "-home")["total"] == 0
    prompted = product.run("search", typed="绿茶\n\nexit\nwelcome\n").stdout
    assert site.url + "a" in prompted
    assert "Home" not in prompted
    assert "\x1b" not in prompted
    assert site.url + "a" in product.run("search", "绿茶", PYTHONIOENCODING="ascii").stdout
    rows = [json.loads(line) for line in product.run("export", "--format", "jsonl").stdout.splitlines()]
    assert [(row["url"], row["depth"]) for row in rows] == [(site.url, 0), (site.url + "a", 1)]
    assert rows[0].keys() >= {"site", "url", "title", "depth", "html", "puredata"}


def test_json_is_whole_whatever_the_terminal_can_show(product, serve):
    site = serve({"/": page("green tea 🍵", title="Café 图书馆")})
    product.run("crawl", site.url)
    for words in (["search", "tea"], ["explain", site.url, "𠮷野"]):
        plain, narrow = (product.run(*words, "--json", PYTHONIOENCODING=name).stdout for name in ("utf-8", "ascii"))
        assert not plain.isascii()
        assert json.loads(narrow) | {"took_ms": 0} == json.loads(plain) | {"took_ms": 0}


def test_the_log_has_errors_then_progress_then_every_url(product, serve):
    site = serve(SITE)
    logs = {}
    for level in ("simple", "normal", "all"):
        product.run("crawl", site.url, "-v", level, "-l", f"{level}.log")
        logs[level] = (product.folder / f"{level}.log").read_text()
        assert "/gone" in logs[level]
        assert "Time taken" in logs[level].splitlines()[-1]
    assert ["Progress" in log for log in logs.values()] == [False, True, True]
    assert [site.url + "a" in log for log in logs.values()] == [False, False, True]


def test_a_start_url_that_gives_nothing_is_an_error_with_its_reason(product, serve):
    assert "404" in product.run("crawl", serve({}).url, status=1).stderr


def test_a_bad_flag_is_named_before_anything_starts(product):
    assert "--threads" in product.run("crawl", "127.0.0.1:9", "-t", "0", status=1).stderr
    assert product.sql("SELECT COUNT(*) FROM crawls_site") == [(0,)]


def test_commands_that_start_together_on_an_empty_folder_write_only_their_results(product):
    search, export = product.start("search", "tea", "--json"), product.start("export")
    assert json.loads(search.communicate()[0])["total"] == 0
    assert (export.communicate()[0], export.returncode) == ("", 0)


@pytest.mark.parametrize("url", ["postgres://a/b", "mysql://root:secret@127.0.0.1:{port}/webcrawl"])
def test_a_wrong_or_unreachable_database_is_one_line(product, url):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        said = product.run("export", DATABASE_URL=url.format(port=unused.getsockname()[1]), status=1).stderr
    assert len(said.splitlines()) == 1
    assert "DATABASE_URL" in said or "mysqlclient" in said
    assert "secret" not in said
