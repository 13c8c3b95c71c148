from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawls.web.links import LinkPolicy
from crawls.web.markup import text
from crawls.web.read import extract
from crawls.web.types import Source


def content(html, kind="text/html; charset=utf-8"):
    return extract.read(Source("http://a.test/x.html", html.encode(), kind), LinkPolicy()).content


@pytest.mark.parametrize(
    ("html", "seen"),
    [
        (
            "<li>maple</li><li>birch</li>oak<br>elm<p><b>W</b>illow 图<em>书</em>馆",
            "maple\nbirch\noak\nelm\nWillow 图书馆",
        ),
        ("<script>a</script><style>b</style><template>c</template><!-- d --><svg><title>e</title></svg>f", "f"),
        ("<p>市立图\n    书馆 opens\nlate", "市立图书馆 opens late"),
        ("<table><tr><td>a<td>b<tr><th>c</table><dl><dt>d<dd>e", "a\nb\nc\nd\ne"),
        ("<pre>a  = 1\nb = 2</pre>", "a = 1\nb = 2"),
        ("in&shy;side&nbsp;out <span hidden>no</span><i style='display: none'>no</i>", "inside out"),
        ("<div id=tab2 hidden>folded</div>", "folded"),
        ("<ruby>漢<rp>(</rp><rt>han</rt>字<rt>zi</rt></ruby>", "漢字\nhan\nzi"),
        ("<textarea><p>code</p></textarea>", "<p>code\n</p>"),
    ],
)
def test_puredata_is_what_a_visitor_sees(html, seen):
    assert content(html).puredata == seen


words = st.text("abcé图书<&", min_size=1, max_size=4)
inline = st.tuples(st.sampled_from(["b", "span", "font", "em", "my-tag"]), words)
blocks = st.lists(st.tuples(st.sampled_from(["p", "DIV", "h2", "li", "nav", "center"]), st.lists(inline, min_size=1)))


@given(blocks)
def test_blocks_part_words_and_inline_tags_never_do(parts):
    spans = ["".join(f"<{tag}>{escape(word)}</{tag}>" for tag, word in inner) for _, inner in parts]
    html = "".join(f"<{tag} id=x>{span}</{tag}><script>s</script>" for (tag, _), span in zip(parts, spans, strict=True))
    seen = text.visible_text(text.parse(html))
    lines = [(block, "".join(word for _, word in inner)) for block, inner in parts]
    assert seen.whole.splitlines() == [line for _, line in lines]
    assert text.split_menus(seen.whole, seen.menus)[1].split() == [line for block, line in lines if block == "nav"]


@given(
    st.lists(st.sampled_from(["<", ">", "</", "p", "table", "svg", "pre", "rt", "nav", " hidden", "<!--", "x", "\0"]))
)
def test_any_markup_can_be_read(pieces):
    assert not set(content("x" + "".join(pieces)).puredata) & set("\0\1\2\f")


def test_a_page_keeps_its_own_title_description_language_headings_and_date():
    page = content(
        "<html lang=en-GB><meta name=Description content='All  about tea'>"
        "<meta property=article:published_time content=2024-03-05T10:00><svg><title>icon</title></svg>"
        "<title> Tea\n time </title><h1>Green</h1><h2>Black</h2>"
    )
    assert (page.title, page.description, page.language) == ("Tea time", "All about tea", "en")
    assert (page.headings, str(page.published)) == (["Green", "Black"], "2024-03-05")


def test_an_old_chinese_page_gets_a_title_a_language_and_a_date_from_its_text():
    page = content("<html lang=en><title>无标题文档</title><h2>闭馆通知</h2>发布时间：2008年9月26日 图书馆闭馆三天")
    assert (page.title, page.language, str(page.published)) == ("闭馆通知", "zh", "2008-09-26")


def test_xhtml_and_plain_text_are_pages():
    xhtml = '<?xml version="1.0"?><html><head><script src="a"/></head><body><p><![CDATA[a<b]]></p></body></html>'
    assert content(xhtml, "application/xhtml+xml").puredata == "a<b"
    plain = content("Notes\n\nkeep <b> as it is", "text/plain")
    assert (plain.title, plain.puredata) == ("Notes", "Notes\nkeep <b> as it is")
