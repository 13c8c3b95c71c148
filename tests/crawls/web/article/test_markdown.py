import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from crawls.web.read import stored
from crawls.web.types import Recipe, StoredPage
from tests.crawls.web.article.pages import ENGLISH, URL, paragraphs


def markdown_of(inside):
    html = (
        f'<nav><a href="/">Home</a></nav><main><h1>Willows</h1>{paragraphs(ENGLISH)}{inside}<p>{ENGLISH[0]}</p></main>'
    )
    return stored.as_markdown(StoredPage(URL, "Willows", "text/html", html, "", ""), Recipe())


def test_headings_lists_tables_code_and_links_survive_and_the_menu_does_not():
    written = markdown_of(
        '<h2>Steps</h2><ol><li>Dig</li><li>Plant</li></ol><p>First read the whole of <a href="../g.html#a">it</a>.</p>'
        "<table><tr><th>Tree</th><th>Count</th></tr><tr><td>Willow</td><td>400</td></tr></table>"
        "<pre>def plant():\n    return 1</pre>"
    )
    assert written.startswith(f"# Willows\n\n{ENGLISH[0]}")
    for part in (
        "## Steps\n\n1. Dig\n2. Plant",
        "[it](http://a.test/g.html#a)",
        "| Tree | Count |\n| --- | --- |\n| Willow | 400 |",
        "```\ndef plant():\n    return 1\n```",
    ):
        assert part in written
    assert "Home" not in written


def test_a_table_that_only_lays_out_the_page_is_no_table():
    assert "## Steps\n\nDig." in markdown_of("<table><tr><td><h2>Steps</h2><p>Dig.</p></td></tr></table>")


def test_the_pages_text_stays_text():
    written = markdown_of('<p>&lt;script&gt; and [a](b) and so on and on, <a href="javascript:go()">go</a>.</p>')
    assert r"\<script\> and \[a\](b)" in written
    assert "javascript" not in written


def test_code_cannot_end_its_own_block():
    written = markdown_of("<pre>a\n```\n&lt;script&gt;</pre>")
    assert "````\na\n```\n<script>\n````" in written


def rendered(inside):
    return BeautifulSoup(MarkdownIt("commonmark").enable("table").render(markdown_of(inside)), "html.parser")


@pytest.mark.parametrize(
    "around",
    [
        "<p><code>a<br><br>{}</code></p>",
        "<p><kbd>a\n{}</kbd></p>",
        "<b><pre>a\n\n{}</pre></b>",
        "<code><p>a</p><p>{}</p></code>",
        "<p><code>a</code><code>`{}</code></p>",
        "<table><tr><th>a<th>b<tr><td><code>a|{}</code><td>c</table>",
        "<table><tr><th>a<th>b<tr><td><code>a\\|{}</code><td>c</table>",
        '<p>{} and on it goes!<a href="/t.png">x</a></p>',
    ],
)
def test_text_that_looks_like_html_is_rendered_as_text(around):
    shown = rendered(around.format("&lt;img src=x&gt;"))
    assert shown.img is None
    assert "<img src=x>" in shown.get_text()


def test_cells_keep_their_columns_and_powers_their_places():
    shown = rendered("<table><tr><th>a<th>b<tr><td rowspan=2>c<td>d<tr><td>10<sup>3</sup></table>")
    assert [cell.decode_contents() for cell in shown.find_all("td")] == ["c", "d", "", "10<sup>3</sup>"]
