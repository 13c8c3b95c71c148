import io
import json

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tests.support import files
from tests.support.product import Product


def warc(path, pages):
    with path.open("wb") as file:
        writer = WARCWriter(file)
        for url, (kind, body) in pages.items():
            headers = StatusAndHeaders("200 OK", [("Content-Type", kind)], "HTTP/1.1")
            writer.write_record(
                writer.create_warc_record(f"<{url}>", "response", io.BytesIO(body), len(body), http_headers=headers)
            )


def test_a_warc_imports_once_and_its_export_imports_to_the_same_results(product, tmp_path):
    pages = {
        "http://a.test/": ("text/html", "<meta charset=gbk><title>首页</title>绿茶".encode("gbk")),
        "http://a.test/a.pdf": ("application/pdf", files.pdf(["x"], ["绿茶 leaves"])),
        "http://a.test/bad.pdf": ("application/pdf", b"%PDF-rubbish"),
        "http://a.test/logo.png": ("image/png", b"png"),
    }
    warc(tmp_path / "a.warc.gz", pages)
    assert "bad.pdf" in product.run("import", "a.warc.gz").stderr
    assert "2 unchanged" in product.run("import", "a.warc.gz").stdout
    (folder := tmp_path / "other").mkdir()
    (folder / "pages.jsonl").write_text("{broken\n\n" + product.run("export").stdout, "utf-16")
    other = Product(folder)
    assert "Line 1" in other.run("import", "pages.jsonl").stderr
    answers = [each.search("绿茶") for each in (product, other)]
    assert answers[0] == answers[1]
    assert {result["link"] for result in answers[0]["results"]} == {"http://a.test/", "http://a.test/a.pdf#page=2"}
    assert len([json.loads(line) for line in other.run("search", "绿茶", "--format", "jsonl").stdout.splitlines()]) == 2


def test_a_file_of_another_kind_is_refused(product):
    (product.folder / "notes.txt").write_text("hello")
    assert "WARC" in product.run("import", "notes.txt", status=1).stderr


def test_an_old_webdata_table_is_read(product):
    if not product.server:
        pytest.skip("needs MySQL")
    product.sql("CREATE TABLE webdata (url TEXT, html LONGTEXT, puredata LONGTEXT) CHARACTER SET gbk")
    rows = "('http://a.test/', '<meta charset=gbk>绿茶', ''), ('a.test/b', NULL, '绿茶 only'), (NULL, 'x', 'x')"
    product.sql(f"INSERT INTO webdata VALUES {rows}")
    assert "Row 3" in product.run("import", "--webdata", product.env["DATABASE_URL"]).stderr
    assert product.search("绿茶")["total"] == 2
