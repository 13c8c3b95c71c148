"""Pictures of text, and PDFs that are made of them."""

import io
from pathlib import Path

import pypdfium2
from PIL import Image, ImageDraw, ImageFont

FONT = Path("/usr/share/fonts/opentype/noto/NotoSerifCJK-Regular.ttc")
_SIMPLIFIED_CHINESE = 2


def picture(*lines, size=(900, 300), font_size=40, top=40):
    """Without the font it is still a picture, which is enough for the tests that recognise nothing."""
    font = ImageFont.truetype(FONT, font_size, _SIMPLIFIED_CHINESE) if FONT.exists() else ImageFont.load_default()
    drawn = Image.new("L", size, "white")
    ImageDraw.Draw(drawn).multiline_text((40, top), "\n".join(lines), "black", font, spacing=font_size // 2)
    return drawn


def png(*lines, **how):
    picture(*lines, **how).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def pdf(*pages):
    """A page is a picture, a line of text to make a picture of, or the bytes of another PDF."""
    whole = pypdfium2.PdfDocument.new()
    for page in pages:
        if not isinstance(page, bytes):
            (picture(page) if isinstance(page, str) else page).save(file := io.BytesIO(), "PDF", resolution=150)
            page = file.getvalue()
        whole.import_pages(pypdfium2.PdfDocument(page))
    whole.save(file := io.BytesIO())
    return file.getvalue()
