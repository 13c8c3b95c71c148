"""Watches in the running product, with a browser, a mail server and a webhook."""

import json
import os
import re
import signal

import pytest

from tests.support.mail import MailServer
from tests.support.product import children
from tests.support.tenders import Tenders
from tests.support.waiting import eventually
from tests.webcrawl.test_pages import barriers


@pytest.fixture
def mail_server():
    server = MailServer()
    yield server
    server.stop()


def test_two_of_seven_notices_are_reported_once_despite_a_killed_worker_and_no_mail(
    product, serve, browser, mail_server
):
    towns = [Tenders(total=12, town=name) for name in ("青川", "白水", "红岩")]
    servers = [serve({"*": town}) for town in towns]
    hook = serve({"*": "ok"})
    for server in servers:
        product.run("crawl", server.url, "-d", "all")
    supervisor = product.serve(**mail_server.environment)
    tab = browser.new_page(locale="zh-CN", viewport={"width": 360, "height": 800})
    tab.goto(product.run("login").stdout)

    def press(control):
        with tab.expect_navigation():
            control.press("Enter")
        assert barriers(tab, tab.url, 360) == []

    tab.goto(product.address + "/?q=电梯")
    press(tab.get_by_role("link", name="关注此搜索"))
    tab.get_by_label("发送到").fill(f"lin@example.com\n{hook.url}")
    press(tab.get_by_role("button", name="保存关注"))

    mail_server.stop()
    expected = [
        servers[0].origin + towns[0].publish("电梯"),
        servers[1].origin + towns[1].publish("设备", attached="电梯两部"),
    ]
    for number, goods in enumerate(["电脑", "楼梯", "锅炉", "电缆", "梯子"]):
        towns[number % 3].publish(goods)
    for server in servers:
        product.run("crawl", server.url, "--new-only", "--background")
    for pid, command in children(supervisor.pid).items():
        if command.endswith("index"):
            os.kill(pid, signal.SIGKILL)

    def notices_in(texts):
        return sorted(url for text in texts for url in re.findall(r"http\S+/notice/\d+.html", text))

    def posted():
        return notices_in(json.loads(request.body)["message"] for request in hook.requests)

    eventually(lambda: len(posted()) >= 2)
    eventually(lambda: tab.reload() and tab.get_by_text("消息未能送达").count())
    assert barriers(tab, "the failure", 360) == []
    mail_server.start()
    eventually(lambda: not product.sql("SELECT id FROM watches_report WHERE due_at IS NOT NULL"))
    for server in servers:
        product.run("crawl", server.url, "-d", "all")
    eventually(lambda: not product.sql("SELECT id FROM watches_news WHERE due_at IS NOT NULL"))
    assert not product.sql("SELECT id FROM watches_report WHERE due_at IS NOT NULL")
    assert posted() == notices_in(mail_server.bodies) == sorted(expected)
    assert all("项更新" in message["Subject"] for message in mail_server.messages)

    tab.reload()
    press(tab.get_by_role("link", name="项更新").first)
    assert "电梯" in tab.inner_text("main .card")
    tab.goto(product.address + "/?q=电梯")
    press(tab.get_by_role("button", name="私有订阅源"))
    assert ".atom" in tab.inner_text("#feeds")
