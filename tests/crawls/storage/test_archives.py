import zipfile
from urllib.parse import quote

import pytest

from crawls import control
from crawls.articles import refreshing
from crawls.changes import applying
from crawls.models import Page, Site
from crawls.web import archive_step, urls
from crawls.web.why import Why
from search.explaining import explain
from tests.support import files, folders
from tests.support.crawling import crawl, finish, search, stored, update_index, visit
from tests.support.server import Reply

pytestmark = pytest.mark.usefixtures("db")


class Published:
    """A notice with one archive, whose server answers 304 while it is the same."""

    def __init__(self, serve, members, **how):
        self.put(members, **how)
        self.downloads = 0
        self.routes = {"/": "<h1>申报通知</h1><p>材料见附件。<a href=a.zip>申报材料</a>", "/a.zip": self._answer}
        self.server = serve(self.routes)

    def put(self, members, **how):
        self.body = members if isinstance(members, bytes) else files.zipped(members, **how)

    def _answer(self, request):
        tag = f'"{hash(self.body)}"'
        if request.headers.get("If-None-Match") == tag:
            return Reply(status=304)
        self.downloads += 1
        return Reply(self.body, type="application/x-zip-compressed", headers={"ETag": tag})

    def crawl(self, **options):
        done = crawl(self.server.url, **options)
        while applying.apply_some() or refreshing.refresh_some(done.site_id):
            pass
        update_index()
        return done


def inside(path):
    return f"/a.zip#!zip/{quote(path)}"


def texts():
    return {urls.member_of(page.url): page.puredata for page in Page.objects.all() if urls.member_of(page.url)}


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_each_document_is_a_result_that_names_its_archive(serve, client, admin, encoding):
    inner = files.zipped({"学校.xlsx": files.xlsx("经费预算")}, encoding)
    members = {"材料/通知.docx": files.docx("评审办法"), "内层.zip": inner}
    members |= {"__MACOSX/._a.docx": b"x", "照片.jpg": b"x"}
    done = Published(serve, members, encoding=encoding).crawl()
    assert texts() == {"材料/通知.docx": "评审办法", "内层.zip/学校.xlsx": "Sheet\n经费预算"}
    [result] = search("经费预算").items
    assert (result.title.text, result.type, result.attached_to["title"]) == ("学校.xlsx", "xlsx", "申报材料")
    assert (done.failed, visit(done, inside("照片.jpg")).outcome) == (0, "not_a_page")
    assert "In the archive" in client.get("/?q=评审办法").text
    assert explain(urls.readable(result.url), Site.objects.all()).outcome == "stored"


def test_the_second_crawl_downloads_nothing_and_later_ones_follow_each_file(serve):
    site = Published(serve, {"a.txt": "apples", "b.txt": "barley", "c.txt": "carrots", "copy.txt": "carrots"})
    site.crawl()
    second = site.crawl()
    assert site.downloads == 1
    assert [visit(second, inside(name)).outcome for name in ("a.txt", "copy.txt")] == ["unchanged", "duplicate"]

    site.put({"a.txt": "apricots", "c.txt": "carrots", "d.txt": "dates"})
    third = site.crawl()
    assert texts() == {"a.txt": "apricots", "c.txt": "carrots", "d.txt": "dates"}
    assert (site.downloads, third.failed, visit(third, inside("b.txt")).reason) == (2, 0, Why.NOT_IN_ARCHIVE())


def test_files_stay_while_their_archive_fails_and_go_with_it(serve):
    site = Published(serve, {"a.txt": "apples"})
    site.crawl()
    for failing in (Reply(status=500), Reply(site.body[:40], type="application/zip")):
        site.server.routes["/a.zip"] = failing
        assert site.crawl(retries=0).failed == 1
        assert texts() == {"a.txt": "apples"}
    site.server.routes["/a.zip"] = Reply(status=404)
    site.crawl()
    assert list(stored()) == ["/"]


def test_a_page_that_was_deleted_here_comes_back_although_its_archive_is_unchanged(serve):
    site = Published(serve, {"a.txt": "apples", "b.txt": "barley"})
    site.crawl()
    Page.objects.filter(puredata="apples").delete()
    done = site.crawl()
    assert texts() == {"a.txt": "apples", "b.txt": "barley"}

    Page.objects.filter(puredata="barley").delete()
    finish(control.fetch_now(done.site, site.server.url[:-1] + inside("b.txt")))
    assert texts() == {"a.txt": "apples", "b.txt": "barley"}


def test_one_bad_file_costs_no_other(serve):
    members = {
        "good.txt": "apples",
        "torn.docx": files.docx("x")[:300],
        "locked.xlsx": files.encrypted(files.xlsx("x")),
    }
    members["heavy.html"] = "<p>" + "".join(f"<b id={number}>" for number in range(3000)) + "<p>x" * 3000
    done = Published(serve, members).crawl(document_memory=200)
    assert texts() == {"good.txt": "apples"}
    assert [visit(done, inside(name)).reason for name in ("torn.docx", "locked.xlsx")] == [
        Why.FILE_DAMAGED(),
        Why.ENCRYPTED(),
    ]
    assert visit(done, inside("heavy.html")).outcome == "too_complex"


def nested(depth):
    return files.zipped({"in.zip": nested(depth - 1)} if depth > 1 else {"a.txt": "apples"})


def with_flag_of_encryption(body):
    start = body.index(zipfile.stringCentralDir) + 8
    return body[:start] + bytes([body[start] | 1]) + body[start + 1 :]


@pytest.mark.parametrize(
    "body, path, words",
    [
        (files.zipped({f"{n}.txt": "a" for n in range(11)}), "/a.zip", "--max-archive-files"),
        (
            files.zipped({f"{n}.zip": files.zipped(dict.fromkeys("abcde", "a")) for n in "12"}),
            "/a.zip",
            "archive-files",
        ),
        (files.zipped({"a.txt": "a" * 3_000_000}), "/a.zip", "--max-archive-size"),
        (nested(4), inside("in.zip/in.zip/in.zip"), "only 3 deep"),
        (with_flag_of_encryption(files.zipped({"a.txt": "a"})), "/a.zip", "encrypted"),
    ],
    ids=["files", "files in inner archives", "size", "nesting", "password"],
)
def test_an_archive_past_a_limit_says_which(serve, body, path, words):
    done = Published(serve, body).crawl(max_archive_files=10, max_archive_size=2)
    assert words in visit(done, path).reason
    assert texts() == {}


def test_a_name_that_climbs_out_stays_a_name_and_deny_reaches_inside(serve):
    Published(serve, {"../../a.txt": "apples", "草稿/b.txt": "barley"}).crawl(deny=("草稿",))
    assert texts() == {"a.txt": "apples"}


def test_an_archive_is_downloaded_once_for_all_the_files_that_are_tried_again(serve):
    site = Published(serve, {f"{number}.txt": f"text {number}" for number in range(9)} | {"a.doc": b"", "b.doc": b""})
    control.retry_failures(done := site.crawl())
    assert (finish(done).failed, site.downloads) == (2, 2)

    site.server.routes["/"] = "<h1>申报通知</h1><p>材料见附件。<a href=renamed.zip>申报材料</a>"
    site.server.routes["/renamed.zip"] = site.server.routes.pop("/a.zip")
    site.crawl()
    assert Page.objects.filter(url__contains="renamed.zip#").count() == 9
    assert site.downloads <= 4


@pytest.mark.parametrize("twin", ["a.txt", "1/2/3/a.txt"])
def test_a_copy_in_an_unchanged_archive_is_stored_once_its_twin_is_edited(tmp_path, twin):
    share = files.fill(tmp_path / "share", {twin: "apples", "1/a-long-name-for-all.zip": files.zipped({"b": "apples"})})
    folders.crawl(share.as_uri())
    assert texts() == {}
    folders.crawl(files.fill(share, {twin: "apricots"}).as_uri())
    assert texts() == {"b": "apples"}


def test_inner_archives_share_the_limit_on_files_that_are_only_named(serve):
    inner = {f"{n}.zip": files.zipped({f"{n}-{each}.png": b"" for each in range(8)}) for n in range(5)}
    assert Published(serve, inner).crawl(max_archive_files=10).counts["not_a_page"] == 10


def test_an_archives_files_share_a_limit_on_time(serve, monkeypatch):
    monkeypatch.setattr(archive_step, "_TIMES_A_DOCUMENTS_SECONDS", 0)
    assert "used up the time" in visit(Published(serve, {"a.txt": "apples"}).crawl(), inside("a.txt")).reason
