import pytest

from crawls.engine import reader
from crawls.models import Page
from crawls.reports import markdown
from crawls.web.types import Recipe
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
        "empty": Reply(b"", type="application/msword"),
        "--max-document-size": b"%PDF-" + bytes(600_000),
        "octet-stream": b"MZ program",
    }
    routes = {f"/{n}": body if isinstance(body, Reply) else attachment(body) for n, body in enumerate(bodies.values())}
    done = crawl(serve(routes | {"/": "".join(f"<a href={path}>x</a>" for path in routes)}).url, max_document_size=0.5)
    assert [word for n, word in enumerate(bodies) if word not in visit(done, f"/{n}").reason] == []
    assert list(stored()) == ["/"]


def test_a_file_is_known_by_its_bytes_whatever_it_is_served_as(serve):
    routes = {
        "/a.zip": Reply(files.docx("会议纪要"), type="application/zip"),
        "/b.wps": Reply(files.xlsx("年度预算"), type="application/vnd.ms-works"),
        "/c.ofd": Reply(files.ofd(["电子发票"]), type="text/html"),
        "/d.csv": Reply("姓名,单位\n张三,信息学院".encode("gbk"), type="application/vnd.ms-excel"),
        "/get": attachment("值班安排".encode("utf-16"), "filename=e.txt"),
        "/f.doc": "<title>Gone</title>This file has been withdrawn.",
    }
    crawl(serve(routes | {"/": "".join(f"<a href={path}>x</a>" for path in routes)}).url)
    update_index()
    words = ("纪要", "预算", "发票", "信息学院", "值班", "withdrawn")
    assert [search(word).items[0].type for word in words] == ["docx", "xlsx", "ofd", "csv", "text", "html"]


def test_the_type_filter_takes_any_of_a_types_extensions(serve, client, admin):
    crawl(serve({"/": "<a href=a.docm>report</a>", "/a.docm": attachment(files.docx("report"))}).url)
    update_index()
    for typed in ("docx", "DOCM", ".dotx"):
        assert [each["type"] for each in client.get(f"/api/search?q=report&type={typed}").json()["results"]] == ["docx"]


def test_a_documents_sections_are_headings_in_its_markdown(serve):
    crawl(serve({"/a.md": Reply(b"# Manual\n\nIntro\n\n## Install\n\nRun *it*.", type="text/plain")}).url + "a.md")
    assert "## Install\n\nRun it.\n" in markdown.of_page(stored()["/a.md"], Recipe())


def test_what_the_release_refused_or_read_in_part_is_read_at_the_next_crawl(serve, monkeypatch):
    def tagged(body, kind):
        def answer(request):
            return Reply(b"", 304) if request.headers.get("If-None-Match") else Reply(body, type=kind, headers=tag)

        tag = {"ETag": '"1"'}
        return answer

    routes = {"/a.ofd": attachment(files.ofd(["发票"])), "/b.docx": tagged(files.docx("页眉"), "application/msword")}
    server = serve(routes | {"/": tagged("<a href=b.docx>b</a><a href=a.ofd>a</a>", "text/html")})
    with monkeypatch.context() as earlier:
        earlier.setattr(reader, "_LINKS_VERSION", "links 2")
        crawl(server.url)
    Page.objects.filter(url__endswith="ofd").delete()
    Page.objects.filter(url__endswith="docx").update(puredata="", text_digest=1, watched_digest=1, article_digest=1)
    second = crawl(server.url)
    assert [stored()[path].puredata for path in routes] == ["发票", "页眉"]
    assert not second.changes.exists()
