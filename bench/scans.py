"""How well --ocr reads scans of known text, and what that costs.  bench/run scans"""

import io
import os
import random
import tempfile
import unicodedata
from html import escape
from pathlib import Path

import pypdfium2
from PIL import Image, ImageFilter
from rapidfuzz.distance import Levenshtein

from bench.support.product import fresh_product
from bench.support.sites import unpacked
from crawls.web.markup import text
from tests.support import office, scans
from tests.support.files import fill

PAGES = 10
# By language, its folder in the handbook, and about how many characters fill a page.
LANGUAGES = {"Chinese": ("zh-CN", 900), "English": ("en-US", 2500)}


def pages_of(folder: str, chars: int) -> list[list[str]]:
    """The paragraphs of each page."""
    chapters = sorted((unpacked("debian-handbook") / "doc/debian-handbook/html" / folder).glob("*.html"))
    found = (node.text() for path in chapters for node in text.parse(path.read_text()).css("div.para"))
    paragraphs = [line for line in map(text.one_line, found) if chars / 20 < len(line) < chars / 5]
    if folder == "zh-CN":
        # Some of that translation is still in English.
        paragraphs = [line for line in paragraphs if sum(map(str.isascii, line)) < len(line) / 3]
    random.Random(1).shuffle(paragraphs)
    pages: list[list[str]] = [[] for _ in range(PAGES)]
    for page in pages:
        while sum(map(len, page)) < chars:
            page.append(paragraphs.pop())
    return pages


def printed(pages: list[list[str]]) -> list[Image.Image]:
    """At 200 dots an inch."""
    letters = [office.letter("".join(office.paragraph(escape(line)) for line in page)) for page in pages]
    documents = [pypdfium2.PdfDocument(body) for body in office.converted(letters, "pdf")["pdf"]]
    assert {len(document) for document in documents} == {1}
    return [document[0].render(scale=200 / 72).to_pil().convert("L") for document in documents]


def worn(page: Image.Image) -> Image.Image:
    """As from a poor copier: askew, at 120 dots an inch, blurred, speckled and harshly compressed."""
    askew = page.rotate(1.5, Image.Resampling.BICUBIC, fillcolor=255)
    small = askew.resize((page.width * 3 // 5, page.height * 3 // 5)).filter(ImageFilter.GaussianBlur(0.6))
    noise = Image.frombytes("L", small.size, random.Random(1).randbytes(small.width * small.height))
    Image.blend(small, noise, 0.15).save(file := io.BytesIO(), "JPEG", quality=35)
    return Image.open(file)


def characters(written: str) -> str:
    """Search makes no difference between wide and narrow forms. White space is not counted."""
    return "".join(unicodedata.normalize("NFKC", written).split())


def measure(name: str, pictures: list[Image.Image], pages: list[list[str]]) -> None:
    with tempfile.TemporaryDirectory() as work, fresh_product() as product:
        folder = fill(Path(work), {f"{number}.pdf": scans.pdf(each) for number, each in enumerate(pictures)})
        command = product.start("crawl", folder.as_uri(), "--ocr")
        command.stdout.read()
        _pid, command.returncode, usage = os.wait4(command.pid, 0)
        assert not command.returncode, command.errors.read_text()
        read = dict(product.sql("SELECT url, puredata FROM crawls_page"))
        truths = [characters("".join(page)) for page in pages]
        texts = [characters(read[f"{folder.as_uri()}/{number}.pdf"]) for number in range(PAGES)]
        right = 1 - sum(map(Levenshtein.distance, truths, texts)) / sum(map(len, truths))
        cost = f"{(usage.ru_utime + usage.ru_stime) / PAGES:.1f} CPU s a page, {usage.ru_maxrss / 1000:,.0f} MB"
        print(f"{name}: {right:.2%} of {sum(map(len, truths)):,} characters right, {cost}", flush=True)


def main() -> None:
    for language, (folder, chars) in LANGUAGES.items():
        pages = pages_of(folder, chars)
        pictures = printed(pages)
        measure(f"{language}, clean", pictures, pages)
        measure(f"{language}, worn", list(map(worn, pictures)), pages)


if __name__ == "__main__":
    main()
