import pytest

from tests.support import files
from tests.support.crawling import crawl, search, stored, update_index, visit
from tests.support.server import Reply

pytestmark = pytest.mark.usefixtures("db")


def attachment(body, name=None):
    return Reply(
        body, type="application/octet-stream", headers={"Content-Disposition": f"attachment; {name}"} if name else {}
    )


def test_documents_are_recognised_named_and_searched(serve):
    routes = {
        "/a.pdf": Reply(files.pdf(["cover"], ["软件包", "管理 tools"], title="手册"), type="application/pdf"),
        "/download.php?id=7": attachment(files.docx("会议纪要")),
        "/get?id=8": attachment(files.xlsx("预算"), "filename=" + "年度表.xlsx".encode().decode("latin-1")),
        "/get?id=9": attachment(files.pptx("路线图"), "filename=a.pptx; filename*=UTF-8''%E8%AE%A1%E5%88%92.pptx"),
    }
    crawl(serve(routes | {"/": "".join(f'<a href="{path}">附件 {n}</a>' for n, path in enumerate(routes))}).url)
    update_index()
    first = [search(word).items[0] for word in ("软件包管理", "纪要", "预算", "路线图")]
    assert [(item.type, item.title.text, item.partial) for item in first] == [
        ("pdf", "手册", False),
        ("docx", "附件 1", False),
        ("xlsx", "年度表.xlsx", False),
        ("pptx", "计划.pptx", False),
    ]
    assert first[0].link.endswith("/a.pdf#page=2")


def test_a_document_that_cannot_be_read_has_its_reason_and_the_crawl_goes_on(serve):
    bodies = {
        "scanned": files.pdf([]),
        "damaged": files.docx("x")[:500],
        "encrypted": b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"),
        "old Office": b"\xd0\xcf\x11\xe0....",
        "--max-document-size": b"%PDF-" + bytes(600_000),
        "octet-stream": b"MZ program",
    }
    routes = {f"/{n}": attachment(body) for n, body in enumerate(bodies.values())}
    done = crawl(serve(routes | {"/": "".join(f"<a href={path}>x</a>" for path in routes)}).url, max_document_size=0.5)
    assert [word for n, word in enumerate(bodies) if word not in visit(done, f"/{n}").reason] == []
    assert list(stored()) == ["/"]
