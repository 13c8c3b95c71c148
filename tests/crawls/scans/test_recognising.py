import base64

import pytest
from django.db.models.functions import Now

from crawls.articles import refreshing
from crawls.changes import applying
from crawls.models import Page, Scan, ScanPart, Site, Template
from crawls.reports import markdown
from crawls.scans import progress, recognising
from crawls.sites import removal, saving
from crawls.sites.edits import Edit
from crawls.web.formats import ocr
from crawls.web.links import LinkPolicy
from crawls.web.read import extract
from crawls.web.types import Recipe, Source
from crawls.web.why import Why
from tests.support import files, scans
from tests.support.crawling import crawl, found, search, stored, update_index, visit
from tests.support.files import fill
from tests.support.server import Reply, page, redirect
from tests.support.waiting import eventually

MENU = "<div class=top><img src=/top.jpg>" + "".join(f"<a href=#{n}>栏目{n}</a>" for n in range(20)) + "</div>"


def notice(content, visits=1):
    own = f"<h1>关于放假的通知</h1><p>发布时间：2024-03-05 浏览：{visits}</p><div>{content}</div>"
    return f"<title>关于放假的通知</title>{MENU}<div>{own}</div><div><img src=/badge.png>版权所有</div>"


def as_pdf(*pages):
    return Reply(scans.pdf(*pages), type="application/pdf")


def as_png(*lines):
    return Reply(scans.png(*lines), type="image/png")


def work_off():
    """As the workers would after a crawl."""
    while applying.apply_some() or recognising.step():
        pass
    while site_id := refreshing.due_site():
        refreshing.refresh_some(site_id)
    update_index()


@pytest.fixture(scope="module", autouse=True)
def models_unloaded():
    yield
    recognising.rest()


@pytest.mark.parametrize(
    "html, is_pictured",
    [
        (notice("<img src=a.jpg>"), True),
        (notice("<a href=big.jpg><img data-src=a.jpg src=loading.gif></a>"), True),
        ("<h1>通知</h1><img src=a.png>", True),
        (notice("<img src=a.jpg>" + "<p>这是一段真正的正文，图片只是它的插图而已。" * 9), False),
        (notice("<img src=a.jpg width=120>"), False),
        (notice("<img src=qrcode.png>"), False),
        (notice("<a href=other.html><img src=a.jpg></a>"), False),
        (notice("详见附件。"), False),
    ],
)
def test_a_picture_counts_only_where_it_stands_in_for_the_text(html, is_pictured):
    reading = extract.read(Source("http://a.test/", html.encode()), LinkPolicy())
    assert (reading.reason == Why.TEXT_IN_A_PICTURE()) == is_pictured


def test_without_the_option_the_summary_counts_the_scans_and_offers_it(serve, client, admin, recognises):
    routes = {"/a.pdf": as_pdf("一"), "/b.pdf": as_pdf(files.pdf(["封面"]), "二"), "/n": notice("<img src=a.png>")}
    server = serve(routes | {"/": page("home", *routes)})
    done = crawl(server.url)
    assert "pictures: 3, such as" in done.message and "--ocr" in done.message
    assert (Scan.objects.count(), "/a.png" in server.paths) == (0, False)
    assert "Crawl again, and read the scans" in client.get(done.get_absolute_url()).text
    client.post(f"{done.get_absolute_url()}ocr/")
    assert Site.objects.get().saved_options == {"ocr": True}


def test_scans_are_read_behind_the_crawl_and_only_once(serve, client, admin, recognises):
    mixed = as_pdf(files.pdf(["封面文字"]), "校车线路调整方案 Route twelve", files.pdf(["封底文字"]))
    server = serve({"/": page("home", "/a.pdf"), "/a.pdf": mixed})
    first = crawl(server.url, ocr=True)
    update_index()
    assert (first.state, first.message, found("封面文字"), found("校车线路")) == ("finished", "", ["a.pdf"], [])
    waiting = client.get(first.get_absolute_url()).text
    assert "recognised: 0 of 1" in waiting and "data-live" in waiting

    work_off()
    [result] = search("校车线路 twelve").items
    assert (result.partial, result.recognised, result.link[-7:]) == (False, True, "#page=2")
    assert search("封底文字").items[0].link.endswith("#page=3")
    assert "Text recognised from a picture" in client.get("/?q=校车").text
    assert not ScanPart.objects.exists()

    second = crawl(server.url, ocr=True)
    assert not recognising.is_due()
    assert visit(second, "/a.pdf").outcome == "unchanged" and "校车线路" in stored()["/a.pdf"].puredata


def test_changed_scans_are_changes_and_are_read_anew(serve, db, recognises):
    routes = {f"/{number}.pdf": as_pdf(f"第{number}号旧版文件") for number in range(3)}
    server = serve(routes | {"/": page("home", *routes)})
    crawl(server.url, ocr=True)
    work_off()
    server.routes |= {path: as_pdf(f"修订之后的第{path[1]}份") for path in routes}
    second = crawl(server.url, ocr=True)
    work_off()
    assert (second.held, second.changes.count(), len(found("修订之后")), found("旧版文件")) == ("", 3, 3, [])


def test_a_notices_pictures_become_its_text_and_stay_so(serve, client, admin, recognises):
    inline = "data:image/png;base64," + base64.b64encode(scans.png("第三张说的是值班安排")).decode()
    content = f"<a href=1.png><img src=1.png></a><img src=moved.png><img src={inline}><img src=gone.png>"
    routes = {
        "/1.png": as_png("国庆节放假七天特此通知"),
        "/moved.png": redirect("/2.png"),
        "/2.png": as_png("请各部门做好安全检查"),
    }
    server = serve(routes | {"/": notice(content)})
    crawl(server.url, ocr=True, depth=0)
    work_off()
    text = "国庆节放假七天特此通知\n请各部门做好安全检查\n第三张说的是值班安排"
    [result] = search("放假的通知 安全检查").items
    assert (stored()["/"].recognised, result.partial, result.url) == (text, False, server.url)
    assert "<mark" in client.get(f"/pages/{result.id}/?q=安全检查").text
    assert "安全检查" in markdown.of_page(stored()["/"], Recipe())

    server.routes["/"] = notice(content, visits=2)
    second = crawl(server.url, ocr=True, depth=0)
    assert not second.changes.exists() and not recognising.waiting().exists()
    Page.objects.update(article_recipe=0)
    Template.objects.mark_due(second.site_id)
    work_off()
    assert stored()["/"].article.endswith(text) and stored()["/"].article.count("国庆节") == 1

    server.routes["/2.png"] = Reply("Under maintenance", type="text/plain")
    crawl(server.url, ocr=True, depth=0)
    work_off()
    assert stored()["/"].recognised == text

    server.routes["/2.png"] = as_png("请各部门提前关好门窗")
    crawl(server.url, ocr=True, depth=0)
    work_off()
    assert (found("关好门窗"), found("安全检查")) == ([""], [])


def test_a_long_poster_is_read_to_its_end(recognises):
    poster = scans.png("开头第一句话", *[""] * 40, "最后一句话", size=(500, 3000))
    assert recognising.LIMITS.run_in(recognising._child, ocr.recognise, poster, None) == "开头第一句话最后一句话"


def test_a_file_goes_on_from_its_last_page_and_stops_at_the_limit(serve, db, recognises):
    done = crawl(serve({"/": as_pdf("第一页的内容", "第二页的内容", "第三页的内容")}).url, ocr=True, max_ocr_pages=2)
    assert "--max-ocr-pages" in done.message
    recognising.step()
    # A worker took the second page, and died.
    assert recognising._claim(None) and not recognising.step()
    assert progress.of(done.site_id)[:2] == (2, 1)
    Scan.objects.update(due_at=Now())
    work_off()
    assert stored()["/"].puredata == "第一页的内容\n第二页的内容\n"


def test_a_picture_that_cannot_be_read_says_why(serve, db, recognises):
    done = crawl(
        serve({"/": notice("<img src=a.png>"), "/a.png": Reply(scans.png("一")[:50], type="image/png")}).url, ocr=True
    )
    work_off()
    [problem] = progress.of(done.site_id).problems
    assert problem.endswith("/a.png — The file is damaged.")
    assert not recognising.is_due()


def test_a_picture_that_replaces_every_article_is_held(serve, db):
    articles = {f"/{n}": page(f"The {word} harvest was good this year. " * 20) for n, word in enumerate("abcdefghijkl")}
    server = serve(articles | {"/": page("home", *articles), "/m.png": as_png("一")})
    crawl(server.url, ocr=True)
    server.routes |= dict.fromkeys(articles, "<h1>系统维护中</h1><img src=/m.png>")
    assert crawl(server.url, ocr=True).held


def test_a_scan_that_was_dropped_or_whose_reader_was_killed_is_queued_by_the_next_crawl(db, tmp_path, monkeypatch):
    share = fill(tmp_path / "share", {"a.zip": files.zipped({"a.pdf": scans.pdf("一")})})
    site = crawl(share.as_uri(), ocr=True).site
    saving.apply(site, Edit(options={"ocr": False}), None)
    work_off()
    for text, problem in [("", Why.READING_KILLED()), ("校车线路", "")]:
        monkeypatch.setattr(recognising, "_recognise", lambda body, leaf, answer=(text, problem): answer)
        crawl(share.as_uri(), ocr=True)
        assert recognising.waiting().count() == 1
        work_off()
    assert (search("校车线路").total, progress.of(site.pk).problems) == (1, [])


def test_turning_the_option_off_or_deleting_the_site_drops_what_waits(serve, db):
    server = serve({"/": as_pdf("一")})
    site = crawl(server.url, ocr=True).site
    saving.apply(site, Edit(options={"ocr": False}), None)
    work_off()
    assert (Scan.objects.count(), ScanPart.objects.count(), recognising.is_due()) == (0, 0, False)
    crawl(server.url, ocr=True)
    assert ScanPart.objects.exists()
    removal.delete_site(site)
    while removal.purge_some():
        pass
    assert (Scan.objects.count(), ScanPart.objects.count()) == (0, 0)


def test_the_command_waits_and_an_export_keeps_the_text(product, serve, tmp_path, recognises):
    server = serve({"/": notice("<img src=a.png>"), "/a.png": as_png("国庆节放假七天特此通知")})
    assert "recognised: 1 of 1" in product.run("crawl", server.url, "--ocr").stdout
    (tmp_path / "pages.jsonl").write_text(product.run("export").stdout)
    product.sql("DELETE FROM crawls_page")
    product.run("import", str(tmp_path / "pages.jsonl"))
    assert "recognised from a picture" in product.run("search", "国庆节").stdout


def test_a_servers_worker_reads_them(product, tmp_path, recognises):
    product.serve()
    share = fill(tmp_path / "share", {"a.pdf": scans.pdf("校车线路调整方案")})
    product.run("crawl", share.as_uri(), "--ocr", "--public", "--background")
    eventually(lambda: product.api_search("校车线路")["results"])


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_page_that_was_scanned_the_wrong_way_up_is_read_in_its_order(db, recognises, serve, degrees):
    turned = scans.picture("关于安全检查的通知", "Reply by Friday, please.").rotate(degrees, expand=True)
    crawl(serve({"/": as_pdf(turned)}).url, ocr=True)
    work_off()
    assert "".join(stored()["/"].recognised.split()) == "关于安全检查的通知ReplybyFriday,please."
