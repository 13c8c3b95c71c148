"""The command line follows the locale."""

import json
import re

import pytest

from tests.support.server import Reply, page

CHINESE = {"LANGUAGE": "", "LC_ALL": "", "LC_MESSAGES": "", "LANG": "zh_CN.UTF-8"}
COMMANDS = "crawl sites search explain export import reindex embed mcp serve worker login token demo".split()


def sentences_in(text):
    """Three English words in a row, unless they are a command."""
    return re.findall(r"(?<![-\w/])(?!crawl|explain|import)[A-Za-z][a-z]+ [a-z]+ [a-z]+\b", text)


def test_a_crawl_a_search_and_an_explanation_are_in_chinese_and_json_keys_are_not(product, serve):
    site = serve({"/": page("绿茶", "/1", "/2", title="茶"), "/2": Reply(status=0)})
    runs = [
        product.run("crawl", site.url, "--retries", 0, **CHINESE),
        product.run("sites", **CHINESE),
        product.run("search", "绿茶", **CHINESE),
        product.run("explain", site.url + "2", **CHINESE),
        product.run("crawl", "--depth", "很深", site.url, status=1, **CHINESE),
        product.run("search", "--since", "昨天", "茶", status=1, **CHINESE),
    ]
    for done in runs:
        said = done.stdout + done.stderr
        assert (sentences_in(said), bool(re.search("[一-鿿]{2}", said))) == ([], True), said
    assert json.loads(product.run("search", "--json", "绿茶", **CHINESE).stdout).keys() == product.search("绿茶").keys()


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_the_help_is_in_chinese(product, command):
    said = product.run(*command.split(), "--help", **CHINESE).stdout
    assert (sentences_in(said), "用法" in said) == ([], True)
