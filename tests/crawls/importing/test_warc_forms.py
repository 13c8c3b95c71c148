import gzip
import io

import brotli
import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from crawls.importing import sources
from crawls.importing.storing import Importer
from crawls.models import Page
from tests.support import files

pytestmark = pytest.mark.usefixtures("db")

FILE = ("Content-Type", "application/octet-stream")
RECORDS = {
    "a": ([("Content-Type", "text/html"), ("Content-Encoding", "br")], brotli.compress(b"<title>Apples</title>ripe")),
    "b": ([FILE, ("Content-Disposition", "attachment; filename=NAME.docx")], files.docx("评审办法")),
    "c.zip": ([FILE], files.zipped({"名单.csv": "张三,95"}, "gbk")),
}


def warc(name):
    """The name has four bytes."""
    writer = WARCWriter(file := io.BytesIO(), gzip=False)
    for path, (headers, body) in RECORDS.items():
        head = StatusAndHeaders("200 OK", headers, "HTTP/1.1")
        writer.write_record(
            writer.create_warc_record(
                f"http://a.test/{path}", "response", io.BytesIO(body), len(body), http_headers=head
            )
        )
    # warcio would write the name in escapes, and a crawler stores the header as it came.
    return file.getvalue().replace(b"=NAME.docx\r\n", b"=" + name + b".docx\r\n")


def imported(body):
    problems = []
    Importer(False, problems.append).run(sources.of_file(io.BufferedReader(io.BytesIO(body))), lambda: None)
    return sorted(Page.objects.values_list("title", flat=True)), problems


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", ["通知".encode("gbk"), "表a".encode()])
def test_every_record_is_read_under_its_name(pack, name):
    readable = "通知" if name.startswith(b"\xcd") else "表a"
    assert imported(pack(warc(name=name))) == (sorted(["Apples", f"{readable}.docx", "c.zip", "名单.csv"]), [])


def test_a_packed_file_that_breaks_off_says_so():
    titles, problems = imported(gzip.compress(warc(name=b"name"))[:-3000])
    assert "Apples" in titles
    assert "ends in the middle" in problems[-1]
