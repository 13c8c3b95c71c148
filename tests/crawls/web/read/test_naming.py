import base64
from urllib.parse import quote

import pytest

from crawls.web import names
from crawls.web.links import LinkPolicy
from crawls.web.read import extract
from crawls.web.types import Source
from tests.support import files

OPENING = ["Bus routes for autumn", "They change on Monday."]


def name_of(title="", path="download.php?id=7", header="", link="", lines=OPENING):
    disposition = f"attachment; {header}" if header else ""
    source = Source(f"http://a.test/{path}", files.pdf(lines, title=title), "", disposition=disposition, link_text=link)
    return extract.read(source, LinkPolicy()).content.title


@pytest.mark.parametrize(
    "title",
    [
        "R Graphics Output",
        "Microsoft Word - a.doc",
        "Untitled-1",
        "幻灯片 1",
        "PowerPoint 演示文稿",
        "Book1",
        "新建 DOCX 文档",
    ],
)
def test_a_programs_title_gives_way(title):
    assert name_of(title, link="校车时刻表") == "校车时刻表"


@pytest.mark.parametrize(
    "link",
    ["点击下载", "【下载】", "附件", "附件1", "Click here to download", "PDF (1.2 MB)", "下载PDF版", "查看全文", "»"],
)
def test_a_link_that_only_asks_for_a_click_gives_way(link):
    assert name_of(link=link, path="timetable.pdf") == "timetable.pdf"
    assert name_of(link=link) == OPENING[0]


@pytest.mark.parametrize(
    "name", ["文件下载管理办法", "Download Policy", "How to Read a Book", "附件2：申报表", "Title IX"]
)
def test_a_real_name_with_such_words_stays(name):
    assert (name_of(name), name_of(link=name)) == (name, name)


def test_the_invitation_around_a_name_is_cut_off():
    assert {name_of(link=link) for link in ("点击下载：申报表", "申报表【下载】")} == {"申报表"}


@pytest.mark.parametrize("path", ["P020240305123456.pdf", "3f2a9c0b7d1e4a56.pdf", "1.pdf", "down.jsp?a=b.pdf"])
def test_a_machines_file_name_gives_way_to_the_opening(path):
    assert name_of(path=path) == OPENING[0]


@pytest.mark.parametrize(
    "how",
    [
        {"path": quote("通知.pdf", encoding="gbk")},
        {"header": "filename=" + "通知.pdf".encode("gbk").decode("latin-1")},
        {"header": "filename=" + quote("通知.pdf", encoding="gbk")},
        {"header": f'filename="=?GBK?B?{base64.b64encode("通知.pdf".encode("gbk")).decode()}?="'},
        {"header": 'filename="=?UTF-8?Q?=E9=80=9A=E7=9F=A5?=.pdf"'},
    ],
)
def test_a_file_name_is_readable_however_it_was_encoded(how):
    assert name_of("R Graphics Output", link="点击下载", **how) == "通知.pdf"


@pytest.mark.parametrize("name", ["通知", "学校.doc", "一", "表1.xls", "附件2 申请表"])
def test_a_short_chinese_name_is_told_from_utf_8(name):
    assert (names.decode(name.encode("gbk")), names.decode(name.encode())) == (name, name)


@pytest.mark.parametrize("name", ["café.doc", "план.doc", "α粒子", "București", "Größe"])
def test_other_names_in_utf_8_stay(name):
    assert names.decode(name.encode()) == name
