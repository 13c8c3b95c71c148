"""What is reported, and what is not."""

import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.utils import timezone

from crawls import control
from crawls.changes import applying, consumers
from crawls.models import Page, Site, Template
from crawls.sites import removal, saving
from crawls.sites.edits import Edit
from tests.support.crawling import crawl, finish, start, stored
from tests.support.server import Reply, page
from tests.support.tenders import Tenders
from tests.watches.conftest import crawl_again, let_time_pass, work_off
from watches.models import News, Report, Watch
from watches.news import collecting, rounds


def told(mail):
    """For each message since the last call, the paths of the crawled pages that head its items."""
    found = [sorted(re.findall(r"^http://127.0.0.1:\d+(\S+)", body, re.M)) for body in mail.bodies]
    mail.messages.clear()
    return found


@pytest.mark.parametrize("new_only", [False, True])
def test_a_search_reports_whole_matches_in_articles_once(tenders, api, mail, new_only):
    api.watch(query="电梯 采购")
    matching = tenders.publish("电梯")
    tenders.publish("设备", attached="客用电梯两部")
    for goods in ("电脑", "楼梯", "图书"):
        tenders.publish(goods)
    # Every sidebar has these two.
    later = tenders.publish("电梯配件")
    tenders.publish("路灯")
    crawl_again(new_only)
    [body] = mail.bodies
    assert all(each in body for each in (tenders.headline(13), "2026-03-14", "客用电梯两部", "/notice/14.html"))
    assert told(mail) == [["/files/14.pdf", matching, later]]
    crawl_again(new_only)
    consumers.announce(Page.objects.values_list("pk", flat=True))
    work_off()
    assert told(mail) == []


def test_a_first_crawl_is_no_news_even_in_several_tries(db, serve, api, mail):
    api.watch(query="采购")
    site = Tenders(total=5)
    site.failing = {"/notice/2.html"}
    server = serve({"*": site})
    control.cancel(start(server.url, retries=0))
    first = crawl(server.url, retries=0)
    work_off()
    site.failing = set()
    control.retry_failures(first)
    finish(first)
    work_off()
    assert (len(stored()), told(mail)) == (6, [])
    new = site.publish("电梯")
    crawl_again()
    assert told(mail) == [[new]]


def test_a_site_and_a_page_report_an_edit_with_its_diff(tenders, api, mail):
    tenders.edit(3, "开标时间为三月五日上午。")
    crawl_again()
    api.watch(site=tenders.id)
    api.watch(page=stored()["/notice/3.html"].pk, language="zh-hans")
    tenders.edit(3, "开标时间为三月九日上午。")
    tenders.edit(4, "本项目暂停。")
    crawl_again()
    bodies = mail.bodies
    assert all("− 开标时间为三月五日上午。" in body and "+ 开标时间为三月九日上午。" in body for body in bodies)
    assert sorted("项更新" in each["Subject"] for each in mail.messages) == [False, True]
    assert sorted(told(mail)) == [["/notice/3.html"], ["/notice/3.html", "/notice/4.html"]]
    tenders.server.routes["/notice/3.html"] = None
    crawl_again()
    assert ("404" in mail.bodies[0], told(mail)) == (True, [["/notice/3.html"]])


def test_filters_count_and_what_came_before_the_watch_does_not(tenders, api, mail):
    api.watch(query="nothing")
    tenders.publish("电梯", attached="电梯一部")
    finish(control.start(Site.objects.get())[0])
    api.watch(query="电梯", filters={"type": "pdf"})
    tenders.publish("电梯", attached="电梯两部")
    crawl_again()
    assert told(mail) == [["/files/14.pdf"]]


def test_a_held_change_is_reported_only_once_it_is_accepted(tenders, api, mail):
    api.watch(query="维护")
    for number in (1, 2, 3, 4):
        tenders.server.routes[f"/notice/{number}.html"] = page("系统维护中，请稍后再试。")
    assert crawl_again().held
    assert told(mail) == []
    applying.settle(Site.objects.get(), accept=True)
    work_off()
    assert len(told(mail)) == 1


def test_a_moved_page_and_new_selectors_are_no_news(db, serve, api, mail):
    text = "The reading room opens at nine and closes at five on every day of the week. " * 4
    views = iter(range(100, 999))
    routes = {"/": page("home", "/a", "/b"), "/a": page(text)}
    routes["/b"] = lambda request: f"<main><h1>Rules</h1><p>Be quiet.</p></main><footer>Views: {next(views)}</footer>"
    server = serve(routes)
    site = crawl(server.url).site
    work_off()
    api.watch(query="opens OR quiet")
    routes |= {"/": page("home", "/moved", "/b"), "/moved": routes.pop("/a")}
    saving.apply(site, Edit(options={"article_selector": "main"}), None)
    crawl_again()
    assert ("/moved" in stored(), told(mail)) == (True, [])


def test_nothing_is_told_that_its_owner_may_not_search_when_it_is_sent(tenders, api, mail, client):
    watch = api.watch(query="电梯", frequency="daily")
    tenders.publish("电梯")
    crawl_again()
    report = watch.reports.get()
    Site.objects.update(access="groups")
    assert "电梯采购" not in client.get(report.get_absolute_url()).text
    let_time_pass()
    tenders.publish("电梯")
    crawl_again()
    assert (told(mail), Report.objects.count()) == ([], 0)
    Site.objects.get().groups.add(Group.objects.get(name="Crawlers"))
    new = tenders.publish("电梯")
    crawl_again()
    let_time_pass()
    assert told(mail) == [[new]]


def test_a_digest_gathers_crawls_until_eight_in_its_owners_zone(tenders, api, mail, client):
    client.cookies["webcrawl_zone"] = "Asia/Shanghai"
    watch = api.watch(site=tenders.id, frequency="weekly")
    new = []
    for goods in ("电梯", "锅炉"):
        new.append(tenders.publish(goods))
        crawl_again()
    due_at = watch.reports.get().due_at
    assert (told(mail), due_at.weekday(), due_at.hour) == ([], 0, 0)
    let_time_pass()
    assert told(mail) == [new]


def test_a_paused_watch_skips_what_happens_meanwhile(tenders, api, mail):
    watch = api.watch(site=tenders.id)
    api("patch", f"/{watch.pk}", paused=True)
    tenders.publish("电梯")
    finish(control.start(Site.objects.get())[0])
    api("patch", f"/{watch.pk}", paused=False)
    new = tenders.publish("锅炉")
    crawl_again()
    assert told(mail) == [[new]]


def test_a_round_waits_for_the_index_and_survives_a_failure_halfway(tenders, api, mail, monkeypatch):
    api.watch(query="电梯")
    new = tenders.publish("电梯")
    finish(control.start(Site.objects.get())[0])
    Template.objects.update(is_due=False)
    rounds.run_due()
    assert not Report.objects.exists()
    with monkeypatch.context() as patch:
        patch.setattr(Report, "save", lambda report: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            work_off()
    work_off()
    assert told(mail) == [[new]]


def test_problems_of_scheduled_crawls_are_told_to_crawlers(tenders, api, mail, crawler):
    api.watch(site=tenders.id, changes=False, problems=True)

    def run_schedule(column):
        Site.objects.update(**{column: timezone.now()})
        control.start_due()
        crawl_again(new_only=column != "next_run_at")

    tenders.publish("电梯")
    run_schedule("next_run_at")
    tenders.server.routes["*"] = Reply(status=500)
    crawl_again()
    assert mail.bodies == []
    for _ in range(2):
        run_schedule("next_new_only_at")
    tenders.server.routes["*"] = page("系统维护中，请稍后再试。")
    run_schedule("next_run_at")
    failed, held = mail.bodies
    assert ("crawl failed" in failed, "500" in failed, "holds changes" in held) == (True, True, True)
    crawler.groups.clear()
    run_schedule("next_run_at")
    assert len(mail.bodies) == 2


@pytest.fixture
def shop(db, serve):
    """Its pages, each a list of names and prices."""
    pages = {"/": {"tea": 120, "cocoa": 50, "rice": 7}, "/2": {"beans": 30, "salt": 2}}

    def listing(request):
        rows = (f"<li><b>{name}</b><i>¥{price}</i></li>" for name, price in pages[request.path].items())
        return f'<ul>{"".join(rows)}</ul><a href="/2">on</a>'

    fields = [{"name": "name", "css": "b"}, {"name": "price", "css": "i", "type": "number"}]
    crawl(serve({"*": listing}).url, rules=({"record": "item", "each": "li", "fields": fields},))
    work_off()
    return pages


def test_records_are_reported_by_condition_with_old_and_new_values(shop, api, mail):
    on_items = {"site": Site.objects.get().pk, "records": "item"}
    api.watch(name="below", condition="below", field="price", number=100, **on_items)
    api.watch(name="new", condition="new", **on_items)
    api.watch(name="cocoa", condition="changed", field="price", query="COCOA", **on_items)
    api.watch(name="any", **on_items)

    def headlines():
        crawl_again()
        names = (re.search("“(.*)”", each["Subject"])[1] for each in mail.messages)
        found = {
            name: sorted(re.findall(r"^\[(.*) \(", body, re.M)) for name, body in zip(names, mail.bodies, strict=True)
        }
        return found, "".join(mail.bodies), mail.messages.clear()

    shop["/"] = {"tea": 99.5, "cocoa": 45, "wine": 300}
    found, text, _ = headlines()
    assert found == {
        "below": ["Changed] tea"],
        "new": ["New] wine"],
        "cocoa": ["Changed] cocoa"],
        "any": ["Changed] cocoa", "Changed] tea", "New] wine", "Removed] rice"],
    }
    assert "price: 120 → 99.5" in text
    assert headlines()[0] == {}
    shop["/2"] |= {"wine": 80}
    del shop["/"]["wine"]
    found, text, _ = headlines()
    assert (found, "price: 300 → 80" in text) == ({"below": ["Changed] wine"], "any": ["Changed] wine"]}, True)


def test_changes_are_kept_only_while_there_is_a_watch_and_old_news_goes(tenders, api, mail):
    api.watch(site=tenders.id)
    tenders.publish("电梯")
    crawl_again()
    long_ago = timezone.now() - timedelta(days=60)
    Report.objects.update(created_at=long_ago)
    for news in News.objects.all():
        News.objects.filter(pk=news.pk).update(at=news.at - timedelta(days=60))
    removal.delete_site(Site.objects.get())
    while removal.purge_some():
        pass
    work_off()
    assert [each.objects.count() for each in (Watch, Report, News)] == [0, 0, 0]
    assert not consumers.is_subscribed(collecting.CONSUMER)


def test_a_page_that_comes_back_is_news_only_to_its_own_watch(tenders, api, mail):
    api.watch(site=tenders.id)
    api.watch(page=stored()["/notice/1.html"].pk)
    tenders.server.routes["/notice/1.html"] = None
    crawl_again()
    del tenders.server.routes["/notice/1.html"]
    crawl_again()
    assert [body[:6] for body in mail.bodies] == ["[Remov", "[New] "]


def test_another_start_url_or_a_new_rule_hides_no_news_and_makes_none(tenders, api, mail):
    rules = ({"record": "notice", "fields": [{"name": "name", "css": "h1"}]},)
    edit = Edit(start_urls=[tenders.server.url, tenders.server.url + "list/2.html"], options={"rules": rules})
    saving.apply(Site.objects.get(), edit, None)
    api.watch(site=tenders.id)
    api.watch(site=tenders.id, records="notice")
    new = tenders.publish("电梯")
    crawl_again()
    assert told(mail) == [[new]]


def test_a_digest_has_a_page_once_with_each_of_its_edits(tenders, api, mail):
    api.watch(site=tenders.id, frequency="daily")
    for more in ("本项目暂停。", "改为四月开标。"):
        tenders.edit(2, more)
        crawl_again()
    let_time_pass()
    assert ("+ 本项目暂停" in mail.bodies[0], "+ 改为四月" in mail.bodies[0]) == (True, True)
    assert told(mail) == [["/notice/2.html"]]


def test_a_notice_that_is_mostly_links_is_reported(tenders, api, mail):
    api.watch(query="电梯")
    path = tenders.publish("电梯")
    lots = "".join(f'<p><a href="/notice/{lot}.html">第{lot}包的招标文件和技术要求详情</a></p>' for lot in range(1, 9))
    tenders.server.routes[path] = (
        f"<title>公告</title><h1>电梯年检分包公告</h1><div>发布时间：2026-03-05</div><p>共八包：</p>{lots}"
    )
    crawl_again()
    assert told(mail) == [[path]]


def test_a_lists_new_last_page_with_one_row_is_no_article(db, serve, api, mail):
    site = Tenders(total=30)
    api.watch(site=crawl(serve({"*": site}).url, depth=None).site_id)
    work_off()
    path = site.publish("电梯")
    crawl_again()
    assert ("/list/4.html" in stored(), told(mail)) == (True, [[path]])


def test_each_of_several_edits_in_neighbouring_paragraphs_is_shown(tenders, api, mail):
    filler = "and all qualified suppliers of the region are welcome to take part in it, as they were last year"
    text = (
        "The council {}invites bids, "
        + filler
        + ".</p><p>The budget, "
        + filler
        + ", is {}.</p><p>Bids close on {} May."
    )
    tenders.edit(3, text.format("", 5200, 5))
    crawl_again()
    api.watch(site=tenders.id)
    tenders.edit(3, text.format("now ", 9100, 2))
    crawl_again()
    assert [part for part in ("now invites", "is 5200", "is 9100", "on 2 May") if part not in mail.bodies[0]] == []


def test_a_digest_gives_the_present_price_too(shop, api, mail):
    api.watch(
        site=Site.objects.get().pk, records="item", condition="below", field="price", number=100, frequency="daily"
    )
    for price in (90, 160):
        shop["/"]["tea"] = price
        crawl_again()
    let_time_pass()
    assert "price: 120 → 90 (now 160)" in mail.bodies[0]


def test_a_waiting_digest_keeps_what_the_edited_query_matches(tenders, api, mail):
    watch = api.watch(query="采购", frequency="daily")
    tenders.publish("锅炉")
    wanted = tenders.publish("电梯")
    crawl_again()
    api("patch", f"/{watch.pk}", query="电梯")
    let_time_pass()
    assert told(mail) == [[wanted]]


def test_a_watch_with_no_channel_shows_its_messages_on_its_screen(tenders, api, mail, client):
    watch = api.watch(query="电梯", notify=[])
    tenders.publish("电梯")
    crawl_again()
    report = watch.reports.get()
    assert (told(mail), report.due_at, report.failures) == ([], None, [])
    assert tenders.headline(13) in client.get(report.get_absolute_url()).text
