"""What one page alone gives."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawls.web.read import stored
from crawls.web.types import Recipe, StoredPage
from tests.crawls.web.article.pages import CHINESE, ENGLISH, URL, article_of, content_of, paragraphs

MENU = '<ul><li><a href="/">首页</a></li><li><a href="/n">新闻动态</a></li><li><a href="/c">联系我们</a></li></ul>'
HEADLINE = "全县早稻育秧工作全面展开"


def news(top, text=CHINESE, before="", after=""):
    return f"<title>新闻动态--青川园艺学会</title>{MENU}{before}<div>{top}<div>{paragraphs(text)}</div></div>{after}"


@pytest.mark.parametrize("marked", ["<h1>{}</h1>", "<h2>{}</h2>", '<div class="title">{}</div>', "<h3><b>{}</b></h3>"])
@pytest.mark.parametrize("masthead", ["", "<h1>青川园艺学会</h1>"])
def test_the_headline_is_found_under_a_title_that_names_only_the_site(marked, masthead):
    content = content_of(masthead + news(marked.format(HEADLINE)))
    assert (content.article.headline, content.title) == (HEADLINE, "新闻动态--青川园艺学会")
    assert content.article.text.split("\n") == CHINESE


def test_a_headline_in_two_lines_is_whole_and_a_page_without_one_has_its_title():
    assert article_of(news("<h1>青川县农业局<br>关于育秧的通知</h1>")).headline == "青川县农业局关于育秧的通知"
    assert article_of(f"<title>Willows</title>{paragraphs(ENGLISH)}").headline == "Willows"


@pytest.mark.parametrize(
    ("byline", "day"),
    [
        ("2022-06-09 08:15 来源：江城晚报", date(2022, 6, 9)),
        ("时间：2022年6月9日", date(2022, 6, 9)),
        ("By A. Writer | May 14, 2020", date(2020, 5, 14)),
        ("发布时间：21-04-16", date(2021, 4, 16)),
        ("14th Sept 2020", date(2020, 9, 14)),
        ("25/12/2020", date(2020, 12, 25)),
        ("Updated May 20, 2020 · Published May 14, 2020", date(2020, 5, 14)),
        ('2020/5/14 | <a href="/c">Rivers and the countryside</a>, <a href="/w">Our own writer</a>', date(2020, 5, 14)),
        ("03/04/2020", None),
        ("报名截止日期：2022-06-30", None),
        ("发布时间：2022-13-45", None),
        ('<div class="today">Friday, May 15, 2020</div>', None),
        ("Submit by 30 June 2024", None),
        ("When: May 9, 2024, 7 pm", None),
        ("Version 2021.3.4", None),
        ("出生日期：1975年6月8日", None),
        ("2026年12月27日 10:36:20 星期日", None),
        ("时间：2024年5月9日<br>地点：报告厅", None),
        ("成文日期：2020-03-01 发布日期：2020-03-09", date(2020, 3, 9)),
        ("<table><tr><td>废止日期<td>2025-03-01<td>发布日期<td>2020-03-09</table>", date(2020, 3, 9)),
        ("", None),
    ],
)
def test_the_date_is_the_one_under_the_headline_and_never_one_from_the_text(byline, day):
    assert content_of(news(f"<h1>{HEADLINE}</h1><div>{byline}</div>")).published == day


@pytest.mark.parametrize("signed", ["2018年12月25日", "二〇一八年十二月二十五日"])
def test_a_notice_without_a_byline_has_the_date_that_it_is_signed_with(signed):
    article = article_of(news(f"<h1>{HEADLINE}</h1>", [*CHINESE, "办公室", signed]))
    assert (article.published, article.text.split("\n")[-1]) == (date(2018, 12, 25), signed)


def test_a_short_post_is_not_replaced_by_its_comments():
    comments = f'<div id="comments"><h2>Thoughts</h2><p>February 1, 2024</p>{paragraphs(ENGLISH)}</div>'
    article = article_of(f"<title>Away</title><article><h1>Away</h1><p>Back next week.</p></article>{comments}")
    assert (article.headline, article.text, article.published) == ("Away", "Back next week.", None)


def test_a_notice_with_only_an_attachment_keeps_its_headline_and_loses_the_footer():
    footer = "<table><tr><td>版权所有：青川县教育局 地址：青川县人民路十八号 邮编：050000 欢迎来信来访</table>"
    top = f"<p><font size=4>{HEADLINE}</font></p><p>发布时间：2023-5-1</p>"
    article = article_of(news(top, ["详见附件。", '<a href="b.xls">预算表</a>'], after=footer))
    assert (article.headline, article.text, article.published) == (HEADLINE, "详见附件。\n预算表", date(2023, 5, 1))


@pytest.mark.parametrize("marked", ["<h2>{}</h2>", '<div class="title">{}</div>', "<p>{}</p>"])
def test_a_sidebars_sentence_before_a_short_article_is_not_its_start(marked):
    sidebar = "<p>本会是由园艺工作者自愿组成的学术团体，欢迎各界朋友加入。</p>"
    own = f"{marked.format(HEADLINE)}<div>发布时间：2021-03-31</div>{paragraphs(CHINESE)}"
    article = article_of(f"<title>青川园艺学会</title><table><tr><td>{sidebar}<td>{own}</table>")
    assert (article.headline, article.published) == (HEADLINE, date(2021, 3, 31))
    assert article.text.split("\n") == CHINESE


def test_a_footer_is_not_the_article_of_a_page_that_has_less_to_say():
    article = article_of(f'<title>Q</title><h1>Q</h1><p>queue</p><div class="footer">{paragraphs(ENGLISH)}</div>')
    assert article.text == "queue"


def test_an_underscore_in_a_name_does_not_part_the_title():
    assert article_of(f"<title>pg_dump</title><h2>pg_dump</h2><h2>Description</h2>{ENGLISH[0]}").headline == "pg_dump"


def test_a_page_that_is_too_large_to_judge_is_all_article():
    content = content_of(f"<title>T</title><nav>Menu</nav><pre>{'x y z'.join([chr(10)] * 160_000)}</pre>")
    page = StoredPage(URL, content.title, "text/html", content.html, content.puredata, "")
    assert content.article.text == content.puredata == stored.article(page, Recipe()).text


def test_a_selector_matches_alike_in_a_crawl_and_afterwards_on_a_page_with_no_doctype():
    content = content_of(
        f'<div class="Zoom">Short</div><div>{paragraphs(ENGLISH)}</div>', article=".zoom", headline="p"
    )
    page = StoredPage(URL, content.title, "text/html", content.html, content.puredata, "")
    assert content.article.text == stored.article(page, Recipe(article=".zoom", headline="p")).text == "Short"


def test_a_sidebars_time_is_not_the_articles():
    sidebar = '<aside><a href="/x">Older post</a> <time datetime="2018-01-01">long ago</time></aside>'
    own = '<time datetime="2020-05-14T10:00">last week</time>'
    page = f"{sidebar}<article><h1>Willows</h1>%s{paragraphs(ENGLISH)}</article>"
    assert [article_of(page % time).published for time in (own, "")] == [date(2020, 5, 14), None]


def test_sidebars_footers_and_comments_longer_than_the_text_are_left_out():
    comments = f'<div id="comments">{paragraphs([line.replace("The", "No") + " I say." for line in ENGLISH * 3])}</div>'
    sidebar = '<div class="sidebar"><p>We are a society of friends of the river, and we meet once a month.</p></div>'
    page = f"{sidebar}<main><h1>Willows</h1>{paragraphs(ENGLISH)}{comments}</main><footer>All rights kept.</footer>"
    assert article_of(page).text.split("\n") == ENGLISH


def test_sections_have_their_anchors_and_places():
    first, second = (paragraphs([line]) for line in ENGLISH)
    article = article_of(
        f'<title>Guide</title><h1>Guide</h1>{first}<h2 id="dig">Digging</h2>{second}'
        f'<section id="water"><h3>Watering<a href="#water">¶</a></h3>{first}</section>'
        f'<a name="cut"></a><h2>Cutting</h2>{second}<h2>Waiting</h2>{first}'
    )
    found = [(each["heading"], each["anchor"], each["level"]) for each in article.sections]
    assert found == [("Digging", "dig", 2), ("Watering", "water", 3), ("Cutting", "cut", 2), ("Waiting", "", 2)]
    assert all(article.text.startswith(each["heading"], each["start"]) for each in article.sections)


def test_attachments_are_the_documents_that_the_article_links_to():
    files = '<ul><li><a href="a.PDF">表一</a></li><li><a href="/download.jsp?id=7">表二</a></li></ul>'
    footer = '<div class="footer"><a href="/charter.pdf">章程</a></div>'
    article = article_of(news(f"<h1>{HEADLINE}</h1>", after=files + footer))
    assert article.attachments == ["http://a.test/news/a.PDF", "http://a.test/download.jsp?id=7"]
    assert not article.listing


@pytest.mark.parametrize(
    "row",
    [
        '<li><a href="/{n}">第{n}期园艺讲座的通知</a> 2022-06-1{n}</li>',
        '<h2><a href="/{n}">Post {n}</a></h2><p>{text}</p>',
    ],
)
def test_a_list_of_links_or_of_openings_is_a_listing_without_a_date(row):
    rows = "".join(row.format(n=n, text=ENGLISH[0]) for n in range(5))
    article = article_of(f"<title>News</title><h1>News</h1><div>{rows}</div>")
    assert (article.listing, article.published) == (True, None)


@pytest.mark.parametrize("label", ["<h3>最新文章</h3>", '排行 <a href="/r">更多</a>', "<b>Recent posts</b>"])
def test_a_box_of_other_pages_does_not_make_a_short_notice_a_listing(label):
    rows = "".join(f'<li><a href="/{n}">第{n}期园艺讲座的通知</a></li>' for n in range(8))
    article = article_of(news(f"<h1>{HEADLINE}</h1>", ["详见附件。"], after=f"<div>{label}<ul>{rows}</ul></div>"))
    assert (article.headline, article.text, article.listing) == (HEADLINE, "详见附件。", False)


def test_selectors_overrule_the_guess_and_one_that_fits_nothing_leaves_it():
    page = news(
        f"<h1>{HEADLINE}</h1>",
        before='<div id="own"><i>小标题</i><p>一句话</p><p class="ad">广告</p><u>21-04-16</u></div>',
    )
    chosen = article_of(page, article="#own", headline="i", published="u", leave_out=(".ad", "u"))
    assert (chosen.headline, chosen.text, chosen.published) == ("小标题", "一句话", date(2021, 4, 16))
    missed = article_of(page, article="#gone", headline="#gone", published="#gone", leave_out=("body",))
    assert missed._replace(recipe=0) == article_of(page)._replace(recipe=0)


PIECES = [
    *"<div> </div> <p> <h1> </h1> <h2> </h2> <pre> </pre> <table> <td> </table> <ul> <li> <br> </a> <aside>".split(),
    *"<select> <button> <svg> </svg> <template> </template> <frameset> <noscript> <form> <textarea> <title>".split(),
    *[
        '<a href="/x">',
        '<a href="a.pdf">',
        '<div class="comments">',
        "<div hidden>",
        '<p class="title">',
        "<body hidden>",
    ],
    *["2022-06-09", "浏览次数：12", "\ufdd0", "\ufdd2", "&#xfdd1;", "\x01", "\n", "word", *CHINESE, *ENGLISH],
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_markup_gives_the_same_article_when_it_is_found_again_from_the_stored_page(html):
    content = content_of(f"<!doctype html>start{html}")
    page = StoredPage(URL, content.title, "text/html", content.html, content.puredata, "")
    assert stored.article(page, Recipe()) == content.article
    assert stored.as_markdown(page, Recipe()).startswith("# ")


def test_a_list_of_dated_links_does_not_make_a_headline_of_the_line_above_it():
    items = "".join(f'<li><a href="/n{n}">儿科开展第{n}次义诊活动</a> 2026-0{n}-01</li>' for n in (1, 2))
    html = f"<title>儿科 - 人民医院</title>{MENU}<main><h1>儿科</h1><p>电话：0555-8800023</p><ul>{items}</ul></main>"
    assert article_of(html).headline == "儿科"


@pytest.mark.parametrize("name", ["More on lists", "Cookies", "Comments", "Sharing state"])
@pytest.mark.parametrize(
    "section",
    [
        '<section id="{0}"><h2>{1}</h2>{2}</section>',
        '<div class="section" id="{0}"><h2>{1}</h2>{2}</div>',
        '<h2 id="{0}">{1}</h2>{2}',
    ],
)
def test_a_section_of_a_manual_is_kept_whatever_its_anchor_says(name, section):
    inner = section.format(name.lower().replace(" ", "-"), name, "<p>This part has a few words of its own.</p>")
    html = f'<title>Guide</title><section id="guide"><h1>Guide</h1>{paragraphs(ENGLISH)}{inner}</section>'
    article = article_of(html)
    assert [each["heading"] for each in article.sections] == [name]
    assert article.text.endswith("words of its own.")
