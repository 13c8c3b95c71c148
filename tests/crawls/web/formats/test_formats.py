import codecs
import csv
import io
import quopri

import pptx
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from crawls.web import file_types
from crawls.web.formats import cell_formats, packages
from crawls.web.outcomes import NoPage
from crawls.web.read import documents
from crawls.web.why import Why
from tests.support import files, office, scans

MAIN = "application/vnd.openxmlformats-officedocument."
RUN = "<w:r><w:t>正文</w:t></w:r>"


def text_of(body, name=""):
    return documents.read(body, "application/octet-stream", name).puredata


def reason_of(body, name=""):
    with pytest.raises(NoPage) as failure:
        text_of(body, name)
    return failure.value.reason


def field(*pieces):
    codes = "".join(f"<w:r><w:instrText>{piece}</w:instrText></w:r>" for piece in pieces)
    return f'<w:r><w:fldChar w:fldCharType="begin"/></w:r>{codes}<w:r><w:fldChar w:fldCharType="end"/></w:r>'


@pytest.mark.parametrize(
    "runs, expected",
    [
        ("<w:r><w:t>10</w:t><w:noBreakHyphen/><w:t>12</w:t></w:r>", "10-12"),
        (field(r"EQ \* jc2 \o\ad(\s\up 9(", "hú", "),蝴)") + field(r"EQ \o\ad(\s\up 9(dié),蝶)"), "蝴蝶"),
        (f"<w:del><w:r><w:delText>删去</w:delText></w:r></w:del><w:ins>{RUN}</w:ins>", "正文"),
        (f"<w:sdt><w:sdtContent>{RUN}</w:sdtContent></w:sdt><w:smartTag>{RUN}</w:smartTag>", "正文正文"),
        ("<w:r><w:t>&lt;h1&gt; &amp;amp;</w:t></w:r>", "<h1> &amp;"),
    ],
)
def test_runs_of_a_docx(runs, expected):
    assert text_of(files.edited(files.docx("正文"), (RUN, runs))) == expected


@pytest.mark.parametrize(
    "make, replacements",
    [
        (files.docx, [('Target="fontTable.xml"', 'Target="NULL"')]),
        (files.docx, [(MAIN + "wordprocessingml.document.main", "application/vnd.ms-word.document.macroEnabled.main")]),
        (files.docx, [("wordprocessingml.document.main", "wordprocessingml.template.main")]),
        (files.pptx, [("presentationml.presentation.main", "presentationml.slideshow.main")]),
        (files.xlsx, [("spreadsheetml.sheet.main", "spreadsheetml.template.main")]),
        (files.xlsx, [("<fill><patternFill/></fill>", "<fill/>")]),
        *(
            (
                make,
                [
                    (f"schemas.openxmlformats.org/{language}/2006/main", f"purl.oclc.org/ooxml/{language}/main"),
                    ("schemas.openxmlformats.org/officeDocument/2006/rel", "purl.oclc.org/ooxml/officeDocument/rel"),
                ],
            )
            for make, language in [
                (files.docx, "wordprocessingml"),
                (files.xlsx, "spreadsheetml"),
                (files.pptx, "presentationml"),
            ]
        ),
    ],
)
def test_variants_of_ooxml_are_read(make, replacements):
    document = documents.read(files.edited(make("会议纪要"), *replacements))
    assert "会议纪要" in document.puredata
    assert file_types.NAMES[document.media_type] == make.__name__


def test_a_slide_with_only_a_chart_gives_its_labels():
    deck = pptx.Presentation()
    data = CategoryChartData()
    data.categories = ["华东", "华南"]
    data.add_series("销量", [3, 4])
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9000, 9000, data)
    deck.save(file := io.BytesIO())
    assert text_of(file.getvalue()) == "华东, 华南\n销量: 3, 4"


def test_a_slide_with_only_smartart_gives_its_labels():
    diagram = "http://schemas.openxmlformats.org/drawingml/2006/diagram"
    frame = f"""<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr id="9" name=""/><p:cNvGraphicFramePr/><p:nvPr/>
        </p:nvGraphicFramePr><a:graphic><a:graphicData uri="{diagram}"><dgm:relIds xmlns:dgm="{diagram}" r:dm="rId99"/>
        </a:graphicData></a:graphic></p:graphicFrame></p:spTree>"""
    relationship = """<Relationship Id="rId99" Target="../diagrams/data1.xml"
        Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/diagramData"/></Relationships>"""
    parts = files.parts_of(files.pptx(""))
    slide, its_links = "ppt/slides/slide1.xml", "ppt/slides/_rels/slide1.xml.rels"
    parts[slide] = parts[slide].replace(b"</p:spTree>", frame.encode())
    parts[its_links] = parts[its_links].replace(b"</Relationships>", relationship.encode())
    parts["ppt/diagrams/data1.xml"] = f"""<dgm:dataModel xmlns:dgm="{diagram}"
        xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"><dgm:ptLst><dgm:pt modelId="1"><dgm:t>
        <a:p><a:r><a:t>审批流程</a:t></a:r></a:p></dgm:t></dgm:pt></dgm:ptLst></dgm:dataModel>"""
    assert text_of(files.zipped(parts)) == "审批流程"


def sheet(rows, **how):
    book = xlsxwriter.Workbook(file := io.BytesIO(), how)
    written = book.add_worksheet("表")
    for number, (value, code) in enumerate(rows):
        written.write(number, 0, value, book.add_format({"num_format": code}) if code else None)
    book.close()
    return file.getvalue()


@pytest.mark.parametrize(
    "value, code, shown",
    [
        (0.8371, "0.0%", "83.7%"),
        (48210.456, "#,##0.00", "48,210.46"),
        (45356, 31, "2024年3月5日"),
        (45356, 57, "2024年3月"),
        (45356, 14, "2024-03-05"),
        (45356, '[DBNum1][$-804]yyyy"年"m"月"d"日";@', "二〇二四年三月五日"),
        (45372, '[DBNum1]m"月"d"日" aaaa', "三月二十一日 星期四"),
        (45356.6, "yyyy/mm/dd h:mm AM/PM", "2024/03/05 2:24 PM"),
        (45356, r"dddd\,\ mmmm\ d\,\ yyyy", "Tuesday, March 5, 2024"),
        (1.6, "[h]:mm", "38:24"),
        (0.00105, "mm:ss", "01:31"),
        (7, "00000", "00007"),
        (-3, "yyyy-m-d", "-3"),
        (12.5, '0.00"days"', "12.50days"),
        (12.5, "[Red]0.0", "12.5"),
        (12.5, "General", "12.5"),
        ("待定", "yyyy-m-d", "待定"),
    ],
)
def test_a_cell_is_read_as_it_is_shown(value, code, shown):
    assert text_of(sheet([(value, code)])) == f"表\n{shown}"


def test_a_workbook_from_a_mac_counts_from_1904():
    assert text_of(sheet([(1, 31)], date_1904=True)) == "表\n1904年1月2日"


def test_a_long_sheet_is_read_to_its_last_row():
    assert text_of(sheet([(number, "") for number in range(12_000)])).endswith("\n11998\n11999")


@pytest.mark.parametrize("start", [codecs.BOM_UTF8, b"\r\n\r\n", codecs.BOM_UTF8 + b"\n"])
def test_a_file_after_a_download_scripts_stray_output_is_read(start):
    assert [text_of(start + make) for make in (files.pdf(["通知"]), files.docx("通知"))] == ["通知", "通知"]


def test_a_title_that_ends_in_half_an_emoji_loses_only_that():
    body = files.pdf(["正文"], title="年报😀").replace(b"d83dde00", b"d83d")
    assert documents.read(body).title == "年报"


def test_what_was_typed_onto_a_pdf_is_read():
    def as_string(words):
        return f"<feff{words.encode('utf-16-be').hex()}>"

    comment = f"<</Subtype/FreeText/Rect[9 9 99 99]/Contents{as_string('同意')}>>"
    body = files.pdf(["申请表"]).replace(b"/MediaBox", f"/Annots[{comment} 99 0 R]/MediaBox".encode())
    answer = f"99 0 obj\n<</Subtype/Widget/FT/Tx/T(name)/Rect[9 9 99 99]/V{as_string('张三')}>>\nendobj\ntrailer"
    body = body.replace(b"trailer", answer.encode()).replace(b"/Catalog", b"/Catalog/AcroForm<</Fields[99 0 R]>>")
    assert text_of(body) == "申请表\n同意\n张三"


def test_an_ofd_has_its_pieces_put_together():
    document = documents.read(
        files.ofd(["关于调整校车线路", "的通知"], ["Route twelve", "ends here"], title="校车通知")
    )
    assert (document.title, document.puredata) == ("校车通知", "关于调整校车线路的通知\nRoute twelve\nends here")


ROWS = [
    ["姓名", "单位", "金额", "备注"],
    ["张三", "信息学院", "1,200.50", 'a "b"; c'],
    ["José", "Ops", "7", "二\n行"],
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("above, end", [("", "\n"), ("\r\n\r\n", "\r\n"), ("sep={}\r\n", "\r"), ("{0}{0}{0}\n", "\n")])
def test_a_table_gives_the_same_words_however_it_was_saved(encoding, separator, above, end):
    written = io.StringIO()
    csv.writer(written, delimiter=separator, lineterminator=end, quoting=csv.QUOTE_NONNUMERIC).writerows(ROWS)
    body = (above.format(separator) + written.getvalue()).encode(encoding)
    assert text_of(body, "名单.CSV") == '姓名 单位 金额 备注\n张三 信息学院 1,200.50 a "b"; c\nJosé Ops 7 二行'


def test_a_title_above_the_header_and_decimal_commas_leave_the_cells_whole():
    assert text_of(b"Prices, 2024\n\na;b\n1,5;2,5\n3,5;4,5", "a.csv") == "Prices, 2024\na b\n1,5 2,5\n3,5 4,5"


def test_markdown_is_read_as_it_is_shown():
    source = "---\ntitle: 部署手册\n---\n## 安装\n\n先**下载**，见[官网](http://a.test/x)。\n\n|a|b|\n|-|-|\n|1|2|"
    document = documents.read(source.encode("gbk"), "text/plain", "install.md")
    assert (document.title, document.headings) == ("部署手册", ["安装"])
    assert document.puredata == "安装\n先下载，见官网。\na\nb\n1\n2"


@pytest.mark.parametrize(
    "name, body",
    [
        ("a.xls", "<meta charset=gbk><table><tr><td>录取名单</td></tr></table>".encode("gbk")),
        ("a.xls", "录取名单\t\n".encode("utf-16")),
        ("a.xls", "<?xml version='1.0'?><Workbook><Row><Cell><Data>录取名单</Data></Cell></Row></Workbook>".encode()),
        ("a.doc", "<w:wordDocument xmlns:w='w'><w:p><w:t>录取</w:t><w:t>名单</w:t></w:p></w:wordDocument>".encode()),
        ("a.doc", rb"{\rtf1\ansi\ansicpg936 \'c2\'bc\'c8\'a1\'c3\'fb\'b5\'a5}"),
        (
            "a.doc",
            b"MIME-Version: 1.0\nContent-Type: text/html; charset=gbk\nContent-Transfer-Encoding: quoted-printable\n\n"
            + quopri.encodestring("<p>录取名单".encode("gbk")),
        ),
        ("a.fodt", office.letter(office.paragraph("录取名单")).encode()),
    ],
)
def test_what_applications_export_under_an_office_name_is_read(name, body):
    assert text_of(body, name) == "录取名单"


@pytest.mark.parametrize(
    "name, body, reason",
    [
        ("a.docx", b"", Why.FILE_EMPTY),
        ("a.docx", files.docx("x")[:500], Why.FILE_DAMAGED),
        ("a.doc", bytes(range(256)) * 9, Why.FILE_DAMAGED),
        ("a.pdf", b"%PDF-1.4\n" + bytes(99), Why.FILE_DAMAGED),
        ("a.pdf", b"Not found", Why.FILE_DAMAGED),
        ("a.xlsx", files.encrypted(files.xlsx("x")), Why.ENCRYPTED),
        ("a.docx", files.docx(""), Why.NO_TEXT),
        ("a.pdf", scans.pdf("通知"), Why.IS_A_SCAN),
        ("a.csv", bytes(range(256)), Why.NOT_TEXT),
        ("a.vsdx", files.zipped({"[Content_Types].xml": "<Types/>", "visio/a.xml": "<a/>"}), Why.UNKNOWN_FORMAT),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_file_that_cannot_be_read_has_its_true_reason(name, body, reason):
    assert reason_of(body, name) == reason()


SOUND = [
    files.xlsx("预算"),
    files.pdf(["通知"]),
    files.ofd(["通知"]),
    files.zipped({"a.txt": "a"}),
    rb"{\rtf1 a{\header b}}",
]


@settings(max_examples=100)
@given(st.sampled_from(SOUND), st.floats(0, 1), st.binary(min_size=1, max_size=20))
def test_a_file_with_any_damage_gives_text_or_a_reason(body, share, junk):
    place = int(share * len(body))
    try:
        assert text_of(body[:place] + junk + body[place + len(junk) :], "a.pdf").strip()
    except NoPage as failure:
        assert failure.reason.code in ("file_damaged", "no_text", "unknown_format", "encrypted")


def test_what_a_tracked_change_has_deleted_is_not_read():
    assert text_of(rb"{\rtf1\ansi kept {\rtlch\fcs1 \deleted\revauthdel1 gone }{\deleted0 back}}") == "kept back"


def test_the_place_of_a_comments_box_is_no_text():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        book.add_worksheet("S").write_comment("A1", "note", {"author": "Lin"})
    comments = packages.opened(file.getvalue()).read("xl/comments1.xml")
    placed = comments.replace(b"</text>", b"</text><commentPr><anchor><col>79</col></anchor></commentPr>")
    assert text_of(packages.with_parts(file.getvalue(), {"xl/comments1.xml": placed})).split() == ["S", "note"]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (1057712345, r"000\-0000\-0000", "010-5771-2345"),
        (2125550123, r"\(000\)\ 000\-0000", "(212) 555-0123"),
        (123456789, "###-0000", "12345-6789"),
        (45116, r"[$-1E000804]yyyy\年m\月d\日", "二〇二三年七月九日"),
    ],
)
def test_grouped_digits_and_libreoffices_chinese_numerals(value, code, shown):
    assert (cell_formats.is_ours(code), cell_formats.shown(value, code, False)) == (True, shown)
