"""Files from a real writer: LibreOffice converts flat OpenDocument, which is easy to write, into each format."""

import os
import subprocess
import tempfile
from pathlib import Path

_OASIS = {
    "office": "office",
    "style": "style",
    "text": "text",
    "table": "table",
    "draw": "drawing",
    "fo": "xsl-fo-compatible",
    "svg": "svg-compatible",
    "number": "datastyle",
    "presentation": "presentation",
    "chart": "chart",
}
_NAMESPACES = " ".join(
    f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in _OASIS.items()
)
_PAGE = """<style:page-layout style:name="page"><style:page-layout-properties fo:page-width="21cm"
    fo:page-height="29.7cm"/><style:header-style/><style:footer-style/></style:page-layout>"""
_SIZE = 'svg:width="12cm" svg:height="3cm"'
_CELL_STYLES = """
<number:percentage-style style:name="percent"><number:number number:decimal-places="1" number:min-decimal-places="1"
  number:min-integer-digits="1"/><number:text>%</number:text></number:percentage-style>
<number:number-style style:name="money"><number:number number:decimal-places="2" number:min-decimal-places="2"
  number:min-integer-digits="1" number:grouping="true"/></number:number-style>
<number:number-style style:name="padded"><number:number number:decimal-places="0" number:min-integer-digits="6"/>
  </number:number-style>
<number:date-style style:name="day"><number:year number:style="long"/><number:text>年</number:text><number:month/>
  <number:text>月</number:text><number:day/><number:text>日</number:text></number:date-style>
<number:time-style style:name="time"><number:hours/><number:text>:</number:text><number:minutes number:style="long"/>
  </number:time-style>""" + "".join(
    f'<style:style style:name="{name}-cell" style:family="table-cell" style:data-style-name="{name}"/>'
    for name in ("percent", "money", "padded", "day", "time")
)


def _document(kind, content, title=""):
    return f"""<office:document {_NAMESPACES} xmlns:dc="http://purl.org/dc/elements/1.1/" office:version="1.3"
        office:mimetype="application/vnd.oasis.opendocument.{kind}">
        <office:meta><dc:title>{title}</dc:title></office:meta>{content}</office:document>"""


def _margins(name, header, footer):
    return f"""<office:master-styles><style:master-page style:name="{name}" style:page-layout-name="page">
        <style:header>{paragraph(header)}</style:header><style:footer>{paragraph(footer)}</style:footer>
        </style:master-page></office:master-styles>"""


def paragraph(inner):
    return f"<text:p>{inner}</text:p>"


def heading(words):
    return f'<text:h text:style-name="Heading_20_1" text:outline-level="1">{words}</text:h>'


def note(words, kind="footnote"):
    body = f"<text:note-citation>1</text:note-citation><text:note-body>{paragraph(words)}</text:note-body>"
    return f'<text:note text:note-class="{kind}">{body}</text:note>'


def comment(words):
    return f"<office:annotation><dc:creator>lin</dc:creator>{paragraph(words)}</office:annotation>"


def with_pinyin(characters, pinyin):
    return (
        f"<text:ruby><text:ruby-base>{characters}</text:ruby-base><text:ruby-text>{pinyin}</text:ruby-text></text:ruby>"
    )


def text_box(words, role=""):
    kind = f'presentation:style-name="frame" presentation:class="{role}"' if role else 'text:anchor-type="paragraph"'
    return f"<draw:frame {kind} {_SIZE}><draw:text-box>{paragraph(words)}</draw:text-box></draw:frame>"


def cell(words):
    return f'<table:table-cell office:value-type="string">{paragraph(words)}</table:table-cell>'


def formatted_cell(style, value):
    kind = {"day": "date", "time": "time"}.get(style, "float")
    name = "value" if kind == "float" else f"{kind}-value"
    return f'<table:table-cell table:style-name="{style}-cell" office:value-type="{kind}" office:{name}="{value}"/>'


def table(*rows, name="table", shapes=""):
    """Each row is its cells' XML."""
    columns = f'<table:table-column table:number-columns-repeated="{rows[0].count("<table:table-cell")}"/>'
    written = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    shapes = f"<table:shapes>{shapes}</table:shapes>" if shapes else ""
    return f'<table:table table:name="{name}">{shapes}{columns}{written}</table:table>'


def chart(title):
    drawn = f"""<office:body><office:chart><chart:chart chart:class="chart:bar" {_SIZE}>
        <chart:title>{paragraph(title)}</chart:title><chart:plot-area/></chart:chart></office:chart></office:body>"""
    inner = _document("chart", drawn)
    return f'<draw:frame text:anchor-type="as-char" {_SIZE}><draw:object>{inner}</draw:object></draw:frame>'


def letter(content, title="", header="", footer=""):
    styles = f"""<office:styles><style:style style:name="Heading_20_1" style:display-name="Heading 1"
        style:family="paragraph" style:default-outline-level="1"/></office:styles>
        <office:automatic-styles>{_PAGE}</office:automatic-styles>{_margins("Standard", header, footer)}"""
    return _document("text", f"{styles}<office:body><office:text>{content}</office:text></office:body>", title)


def workbook(sheets, title="", header="", footer=""):
    styles = f"<office:automatic-styles>{_PAGE}{_CELL_STYLES}</office:automatic-styles>"
    body = f"<office:body><office:spreadsheet>{sheets}</office:spreadsheet></office:body>"
    return _document("spreadsheet", styles + _margins("Default", header, footer) + body, title)


def slide(content, notes=""):
    spoken = f"<presentation:notes>{text_box(notes, 'notes')}</presentation:notes>" if notes else ""
    return f"<draw:page>{content}{spoken}</draw:page>"


def slides(content, title=""):
    styles = '<office:automatic-styles><style:style style:name="frame" style:family="presentation"/>'
    body = f"</office:automatic-styles><office:body><office:presentation>{content}</office:presentation></office:body>"
    return _document("presentation", styles + body, title)


def converted(sources, *formats):
    """For each format, such as "doc" or "dotx:Word 2007–365 Template", the bytes of each source."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number, source in enumerate(sources):
            (folder / f"{number}.xml").write_text('<?xml version="1.0" encoding="UTF-8"?>' + source)
        # With a profile of its own, it does not hand the work to a LibreOffice that is running already.
        program = ["soffice", "--headless", f"-env:UserInstallation={(folder / 'profile').as_uri()}"]
        inputs = [f"{number}.xml" for number in range(len(sources))]
        made = {}
        for wanted in formats:
            extension = wanted.partition(":")[0]
            environment = os.environ | {"SAL_DISABLE_OPENCL": "1"}
            subprocess.run(
                [*program, "--convert-to", wanted, *inputs], cwd=folder, env=environment, capture_output=True
            )
            made[extension] = [(folder / f"{number}.{extension}").read_bytes() for number in range(len(sources))]
        return made
