import os
import shutil
from contextlib import suppress

import pytest
from django.contrib.auth.models import Group
from django.core.management import call_command

from crawls import control
from crawls.articles import refreshing
from crawls.models import Page, Site
from crawls.options import Options
from crawls.sites import audiences, removal, saving, site_file, url_lists
from crawls.web import urls
from crawls.web.net.fetch import Fetcher
from crawls.web.net.messages import Client, Request
from crawls.web.outcomes import NoPage
from crawls.web.why import Why
from search.explaining import explain
from tests.support import files
from tests.support.crawling import finish, search, update_index
from tests.support.files import fill
from tests.support.folders import crawl, downloaded, reasons, texts
from tests.support.server import page, redirect
from webcrawl.models import Token


@pytest.fixture
def share(tmp_path):
    return fill(
        tmp_path / "共享 盘", {"a.txt": "apples", "b.txt": "barley", "1/2/3/4/通知 #1?.docx": files.docx("评审办法")}
    )


@pytest.mark.parametrize(
    "typed, url",
    [
        ("file:///srv/my share", "file:///srv/my%20share"),
        ("FILE://localhost/srv//a/../b/", "file:///srv/b/"),
        ("/srv/50% #1, 通知", "file:///srv/50%25%20%231%2C%20%E9%80%9A%E7%9F%A5"),
        ("file:///srv/%2e%2e/%2E%2E%2Fetc", "file:///etc"),
        ("FTP://Example.com:21", "ftp://example.com/"),
        ("ftpes://example.com:2121/pub", "ftps://example.com:2121/pub"),
        ("ftp.example.com/pub", "http://ftp.example.com/pub"),
    ],
)
def test_a_folder_as_people_type_it(typed, url):
    assert url_lists.parse(typed).urls == [url]
    assert urls.start_url(urls.readable(url)) == url


@pytest.mark.parametrize(
    "typed, words",
    [("file://srv/share", "three slashes"), (r"\\nas\share", "Mount"), ("ftp://lin:secret@example.com/", "--auth")],
)
def test_a_miswritten_folder_says_how_to_write_it(typed, words):
    [problem] = url_lists.parse(typed).problems
    assert words in problem and "secret" not in problem


def test_a_folder_is_walked_to_its_bottom_and_no_further(db, share):
    fill(share.parent, {"beside.txt": "secret", "共享 盘2/c.txt": "secret"})
    fill(share, {"学校.html": "<a href=../beside.txt>招生</a><a href=http://127.0.0.1:9/>x</a>"}, "gbk")
    done = crawl(share.as_uri())
    assert (done.state, done.failed, done.message) == ("finished", 0, "")
    assert texts().keys() == {"a.txt", "b.txt", "通知 #1?.docx", "学校.html"}
    assert all(visit.url.startswith(share.as_uri()) for visit in done.visits.all())
    assert [item.title.text for item in search("评审办法").items] == ["通知 #1?.docx"]
    assert site_file.parse(site_file.dump(done.site)).values == {"depth": "all"}


def test_a_depth_and_patterns_count_in_a_folder(db, share):
    crawl(share.as_uri(), allow=(r"\.docx$",))
    assert list(texts()) == ["通知 #1?.docx"]
    Page.objects.all().delete()
    crawl(share.as_uri(), depth=1)
    assert texts().keys() == {"a.txt", "b.txt"}


def test_the_second_crawl_reads_only_what_has_another_size_or_time(db, share):
    crawl(share.as_uri())
    before = (share / "b.txt").stat()
    fill(share, {"a.txt": "apricots", "b.txt": "BARLEY", "c.txt": "carrots"})
    os.utime(share / "b.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    shutil.rmtree(share / "1")
    second = crawl(share.as_uri() + "/")
    assert texts() == {"a.txt": "apricots", "b.txt": "barley", "c.txt": "carrots"}
    assert (second.failed, Site.objects.count()) == (0, 1)
    assert sorted(second.changes.values_list("kind", "reason")) == [("changed", ""), ("removed", Why.NO_SUCH_FILE())]


def test_a_file_that_was_moved_is_found_at_its_new_place(db, share):
    crawl(share.as_uri())
    (share / "a.txt").rename(share / "1" / "apples.txt")
    crawl(share.as_uri())
    assert texts().keys() == {"apples.txt", "b.txt", "通知 #1?.docx"}


@pytest.mark.parametrize("leaves_its_mount_point", [True, False])
def test_a_share_that_is_not_mounted_removes_nothing(db, share, tmp_path, leaves_its_mount_point):
    other = fill(tmp_path / "other", {f"{number}.txt": f"text {number}" for number in range(9)})
    starts = (share.as_uri(), other.as_uri())
    crawl(*starts)
    shutil.rmtree(share)
    if leaves_its_mount_point:
        share.mkdir()
    second = crawl(*starts)
    assert (len(texts()), second.changes.count()) == (12, 0)
    assert "may not be mounted" in reasons(second)["a.txt"]
    alone = crawl(share.as_uri())
    assert alone.state == "failed" and "may not be mounted" in alone.message


@pytest.mark.parametrize("options", [{}, {"deny": ("drafts",)}])
def test_nor_does_one_that_is_mounted_further_down(db, share, options):
    crawl(share.as_uri())
    deep = Page.objects.filter(url__endswith="docx")
    deep.update(etag=deep.get().etag + "7")
    shutil.rmtree(share / "1" / "2")
    assert "1/ is empty" in reasons(crawl(share.as_uri(), **options))["通知 #1?.docx"]
    assert deep.exists()


def test_the_loss_of_most_files_is_held(db, share):
    fill(share, {f"old/{number}.txt": f"text {number}" for number in range(9)})
    crawl(share.as_uri())
    shutil.rmtree(share / "old")
    assert crawl(share.as_uri()).held == Why.WOULD_REMOVE_PAGES(count=9, total=12)
    assert len(texts()) == 12


def test_nothing_leads_out_of_the_folder(db, share, settings):
    outside = fill(share.parent / "outside", {"secret.txt": "secret"})
    (share / "link.txt").symlink_to(outside / "secret.txt")
    (share / "door").symlink_to(outside)
    os.mkfifo(share / "pipe.txt")
    settings.WEBCRAWL_DATA_DIR, usual = fill(share / "data", {"key.txt": "secret"}), settings.WEBCRAWL_DATA_DIR
    fill(share, {".env": "secret", "~$a.docx": "secret"})
    done = control.start(saved := saving.save([share.as_uri()], Options(), trusted=True))[0]
    for path in ("door/secret.txt", "data/key.txt", ".env", "..%2Foutside%2Fsecret.txt", "%2E%2E/outside/secret.txt"):
        with suppress(ValueError):
            control.fetch_now(saved, f"{share.as_uri()}/{path}")
    said = {visit.url.removeprefix(share.as_uri() + "/"): visit.reason for visit in finish(done).visits.all()}
    settings.WEBCRAWL_DATA_DIR = usual
    assert "secret" not in texts().values()
    assert {said[name] for name in ("link.txt", "door", "pipe.txt", "door/secret.txt")} == {Why.IS_A_LINK()}
    assert {said["data/"], said["data/key.txt"]} == {Why.IN_DATA_FOLDER()}
    assert {said[".env"], said["~%24a.docx"]} == {Why.IS_HIDDEN()}
    assert said["..%2Foutside%2Fsecret.txt"] == Why.OUTSIDE_FOLDER()


def test_the_data_folder_is_not_read_even_as_a_start_url(share):
    (share.parent / "alias").symlink_to(share / "1")
    for start in (share, share / "1" / "2", share.parent / "alias"):
        with pytest.raises(NoPage, match="data folder"):
            Fetcher(Client(folders=[start.as_uri()], data_folder=str(share))).send(Request(start.as_uri()), 1000)


def test_no_web_page_leads_to_a_file(db, share, serve):
    wanted = (share / "a.txt").as_uri()
    refresh = f'<meta http-equiv=refresh content="0;url={wanted}">'
    server = serve({"/": page("home", wanted, "/moved", head=refresh), "/moved": redirect(wanted)})
    done = crawl(server.url, (share / "1").as_uri())
    assert not done.visits.filter(url=wanted).exists()
    assert done.visits.get(url=server.url + "moved").outcome == "bad_redirect"


def test_only_a_superuser_saves_such_a_site(client, crawler, share):
    refusal = "Only a superuser can save"
    for button in ({}, {"preview": "1"}):
        assert refusal in client.post("/crawls/new/", {"url": share.as_uri(), "depth": "2", **button}).text
    token = {"Authorization": f"Bearer {Token.issue(crawler, 'test')}"}
    answer = client.post("/api/sites", {"start_urls": [share.as_uri()]}, "application/json", headers=token)
    assert (answer.status_code, Site.objects.count()) == (400, 0)

    site = crawl(share.as_uri()).site
    for change in ({"access": "public"}, {"start_urls": ["file:///etc"]}, {"options": {"depth": 1}}):
        answer = client.patch(f"/api/sites/{site.pk}", change, "application/json", headers=token)
        assert refusal in answer.json()["error"]
    tried = client.post(f"/sites/{site.pk}/rules/", {"action": "try", "url": f"{share}/a.txt"})
    assert "Only a superuser can try" in tried.text


def test_a_superuser_saves_one_in_the_form(client, admin, share):
    client.post("/crawls/new/", {"url": str(share), "depth": "2", "save": "1"})
    assert Site.objects.values_list("name", "saved_options", "private_servers").get() == (
        str(share),
        {"depth": None},
        [],
    )


def test_the_file_is_a_download_for_those_who_may_search_it(client, crawler, share):
    site = crawl(share.as_uri()).site
    [result] = search("评审办法").items
    assert f'href="{result.download}"' in client.get("/?q=评审办法").text
    response = client.get(result.download)
    assert downloaded(response) == (share / "1/2/3/4/通知 #1?.docx").read_bytes()
    assert response["Content-Disposition"].startswith("attachment; filename*=utf-8''%E9%80%9A")

    Site.objects.update(access="groups")
    site.groups.add(Group.objects.create(name="Finance"))
    assert client.get(result.download).status_code == 404
    client.logout()
    assert client.get(result.download).status_code == 404
    Site.objects.update(access="public")
    assert downloaded(client.get(result.download))


def test_a_file_that_has_become_a_link_or_gone_is_not_handed_out(client, admin, share):
    crawl(share.as_uri())
    path = search("apples").items[0].download
    (share / "a.txt").unlink()
    assert "no longer has it" in client.get(path).text
    (share / "a.txt").symlink_to(fill(share.parent, {"secret.txt": "secret"}) / "secret.txt")
    assert client.get(path).status_code == 404


def test_a_missing_file_is_explained(db, share):
    fill(share, {"photo.jpg": "x", "tool.xyz": "x", ".git/notes.txt": "x"})
    crawl(share.as_uri())
    expected = {
        "photo.jpg": "not downloaded",
        "tool.xyz": "no kind of file",
        ".git/notes.txt": "hidden",
        "1/none.txt": "did not find it",
        "a.txt": "can be found",
    }
    assert [
        name for name, words in expected.items() if words not in explain(f"{share}/{name}", Site.objects.all()).message
    ] == []


def test_the_command_crawls_exports_and_imports_a_folder(product, share, tmp_path):
    fill(share, {"all.zip": files.zipped({"名单.csv": "张三,信息学院"})})
    assert "Finished: 5 pages" in product.run("crawl", share.as_uri()).stdout
    (tmp_path / "pages.jsonl").write_text(product.run("export").stdout)
    product.sql("DELETE FROM crawls_page")
    product.run("import", str(tmp_path / "pages.jsonl"))
    assert "In the archive: all.zip" in product.run("search", "信息学院").stdout
    assert "0 new, 0 changed, 0 removed" in product.run("crawl", share.as_uri()).stdout


def test_an_import_hands_out_no_file_of_this_machine_unless_told_to(db, share, tmp_path, capsysbinary):
    site = crawl(share.as_uri(), access="public").site
    call_command("export")
    (tmp_path / "pages.jsonl").write_bytes(capsysbinary.readouterr().out)
    removal.delete_site(site)
    while removal.purge_some():
        pass
    for _ in range(2):
        call_command("import", str(tmp_path / "pages.jsonl"))
        assert (audiences.of(Site.objects.get()), Page.objects.count()) == (audiences.SUPERUSERS, 3)


def test_a_file_that_was_wiped_or_locked_leaves_the_site(db, tmp_path):
    staying = {f"{number}.txt": f"text {number}".encode() for number in range(6)}
    going = {"a.txt": b"wiped", "b.xlsx": files.xlsx("locked"), "c.zip": files.zipped({"d.txt": b"packed"})}
    folder = fill(tmp_path / "office", staying | going)
    crawl(folder.as_uri())
    fill(folder, {"a.txt": b"", "b.xlsx": files.encrypted(going["b.xlsx"]), "c.zip": files.zipped({})})
    done = crawl(folder.as_uri())
    assert sorted(map(urls.file_name, Page.objects.values_list("url", flat=True))) == sorted(staying)
    assert done.visits.get(url__endswith="c.zip").reason == Why.FILE_EMPTY()


def test_a_file_is_found_by_its_folder_and_by_the_name_of_its_copy(db, tmp_path):
    others = {f"{number}.txt": f"text {number}".encode() for number in range(20)}
    folder = fill(tmp_path / "office", others | {"人事处/乙培训.txt": b"slides", "人事处/甲讲座.txt": b"slides"})
    site = crawl(folder.as_uri()).site
    while refreshing.refresh_some(site.pk):
        pass
    update_index()
    assert [search(words).total for words in ("人事处", "乙培训", "甲讲座")] == [1, 1, 1]
