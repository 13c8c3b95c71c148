"""Small documents for tests to serve."""

import io
import os
import zipfile

import openpyxl
from docx import Document
from msoffcrypto.format.ooxml import OOXMLFile
from pptx import Presentation


def fill(folder, contents, encoding="utf-8"):
    """`contents` maps paths to texts or bytes. The `encoding` is that of the names."""
    for name, content in contents.items():
        path = folder / os.fsdecode(name.encode(encoding))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def _saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def docx(text):
    document = Document()
    document.add_table(1, 1).cell(0, 0).text = text
    return _saved(document)


def xlsx(text):
    book = openpyxl.Workbook()
    book.active["B2"] = text
    return _saved(book)


def pptx(text):
    deck = Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = text
    return _saved(deck)


def pdf(*pages, title=""):
    """Each page is a list of lines, set in a Chinese font that readers know by name."""
    font = (
        "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font"
        "/Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>"
    )
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    objects.append(f"<</Title<feff{title.encode('utf-16-be').hex()}>>>")
    for lines in pages:
        drawn = (
            "BT /F 12 Tf 20 TL 50 700 Td " + " ".join(f"<{line.encode('utf-16-be').hex()}> '" for line in lines) + " ET"
        )
        resources = f"/MediaBox[0 0 600 800]/Resources<</Font<</F {font}>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R{resources}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream")
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R/Info 3 0 R>>\n%%EOF".encode()


def zipped(members, encoding="utf-8"):
    """With another encoding, the names are written as Windows writes them, with nothing to say so."""

    class Entry(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(encoding), self.flag_bits | (0x800 if encoding == "utf-8" else 0)

    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(Entry(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def parts_of(package):
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edited(package, *replacements, added=None):
    """With each pair of old and new text replaced in all of its parts."""
    parts = parts_of(package)
    for old, new in replacements:
        assert any(old.encode() in content for content in parts.values()), old
        parts = {name: content.replace(old.encode(), new.encode()) for name, content in parts.items()}
    return zipped(parts | (added or {}))


def encrypted(package):
    """An OOXML file, as Office saves it with a password."""
    OOXMLFile(io.BytesIO(package)).encrypt("secret", file := io.BytesIO())
    return file.getvalue()


def ofd(*pages, title=""):
    """Each page is a list of lines. As in real files, a line is set in pieces of three characters."""
    namespace = 'xmlns:ofd="http://www.ofdspec.org/2016"'
    listed = "".join(f'<ofd:Page ID="{n}" BaseLoc="Pages/Page_{n}/Content.xml"/>' for n in range(len(pages)))
    about = f"<ofd:DocInfo><ofd:Title>{title}</ofd:Title></ofd:DocInfo><ofd:DocRoot>Doc_0/Document.xml</ofd:DocRoot>"
    parts = {
        "OFD.xml": f"<ofd:OFD {namespace}><ofd:DocBody>{about}</ofd:DocBody></ofd:OFD>",
        "Doc_0/Document.xml": f"<ofd:Document {namespace}><ofd:Pages>{listed}</ofd:Pages></ofd:Document>",
    }
    for number, lines in enumerate(pages):
        drawn = "".join(
            f'<ofd:TextObject Boundary="{20 + 4 * start} {20 + 8 * row} 12 4" Size="5">'
            f'<ofd:TextCode X="0" Y="3.5" DeltaX="g 2 4">{line[start : start + 3]}</ofd:TextCode></ofd:TextObject>'
            for row, line in enumerate(lines)
            for start in range(0, len(line), 3)
        )
        layer = f"<ofd:Content><ofd:Layer>{drawn}</ofd:Layer></ofd:Content>"
        parts[f"Doc_0/Pages/Page_{number}/Content.xml"] = f"<ofd:Page {namespace}>{layer}</ofd:Page>"
    return zipped(parts)
