"""Small documents for tests to serve."""

import io

import openpyxl
from docx import Document
from pptx import Presentation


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
