"""What LibreOffice writes, in every format. Each test converts its own file, since converting takes seconds."""

import pytest

from crawls.web import file_types
from crawls.web.read import documents
from tests.support import office
from tests.support.office import cell, formatted_cell, paragraph

pytestmark = pytest.mark.usefixtures("libreoffice")


def read_as(source, *formats):
    """With no name and no type, so only the bytes tell what each is."""
    return {kind: documents.read(body) for kind, [body] in office.converted([source], *formats).items()}


def not_once(document, *words):
    return [word for word in words if document.puredata.count(word) != 1]


def test_all_that_a_letter_shows_is_read_once():
    sentence = f"花园里{office.with_pinyin('蝴蝶', 'húdié')}飞舞 10\u201112{office.note('脚注内容')}"
    content = [
        office.heading("第一章 总则"),
        paragraph(sentence + office.note("尾注内容", "endnote") + office.comment("批注内容")),
        paragraph(office.text_box("框内文字") + "框外文字"),
        paragraph(office.chart("图表标题")),
        office.table(cell("左格") + cell("右格")),
    ]
    source = office.letter("".join(content), "校车管理办法", header="页眉文字", footer="页脚文字")
    read = read_as(source, "doc", "docx", "odt", "rtf", "epub")
    everywhere = ("第一章 总则", "10-12", "脚注内容", "尾注内容", "框内文字", "框外文字", "左格", "右格")
    for kind, document in read.items():
        assert (file_types.NAMES[document.media_type], document.title) == (kind, "校车管理办法")
        assert not_once(document, *everywhere, "蝴蝶") == [], kind
        assert "左格右格" not in document.puredata
    for kind in ("doc", "docx", "odt", "rtf"):
        assert not_once(read[kind], "花园里蝴蝶飞舞", "页眉文字", "页脚文字", "批注内容") == [], kind
        assert read[kind].headings == ["第一章 总则"], kind
    assert [not_once(read[kind], "图表标题") for kind in ("docx", "odt")] == [[], []]


def test_a_workbook_is_read_as_it_is_shown():
    values = {"percent": 0.83712, "money": 48210.456, "day": "2024-03-05", "time": "PT14H24M", "padded": 2301}
    shown = "".join(formatted_cell(style, value) for style, value in values.items())
    shapes = office.text_box("框内文字") + office.chart("图表标题")
    first = office.table(cell("张三") + shown, name="成绩", shapes=shapes)
    commented = f"<table:table-cell>{office.comment('批注内容')}{paragraph('李四')}</table:table-cell>"
    source = office.workbook(first + office.table(commented, name="名单"), "年度报表", "页眉文字", "页脚文字")
    for kind, document in read_as(source, "xls", "xlsx", "ods").items():
        assert (file_types.NAMES[document.media_type], document.title) == (kind, "年度报表")
        assert "张三 83.7% 48,210.46 2024年3月5日 14:24 002301" in document.puredata.split("\n"), kind
        assert not_once(document, "框内文字", "图表标题", "批注内容", "李四") == [], kind
        assert "页眉文字" in document.puredata and "页脚文字" in document.puredata, kind
        assert document.headings[:2] == ["成绩", "名单"], kind


def test_each_slide_is_a_section_with_its_notes():
    first = office.slide(office.text_box("正文要点") + office.text_box("年度总结", "title"), notes="演讲备注")
    source = office.slides(first + office.slide(office.text_box("没有标题")), "汇报材料")
    for kind, document in read_as(source, "ppt", "pptx", "odp").items():
        assert (file_types.NAMES[document.media_type], document.title) == (kind, "汇报材料")
        assert document.puredata.split("\n") == ["年度总结", "正文要点", "演讲备注", "没有标题"], kind
        assert document.headings == ["年度总结", "没有标题"], kind
