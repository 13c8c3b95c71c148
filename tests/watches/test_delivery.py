import json

import pytest
from django.contrib.auth.models import User

from tests.support.server import Reply
from tests.watches.conftest import Api, crawl_again, let_time_pass, work_off
from watches import channels, delivery
from watches.messages.text import Message
from watches.models import Report, Watch

pytestmark = pytest.mark.usefixtures("db")


@pytest.fixture
def root(client, mail):
    return Api(client, User.objects.create_superuser("root"))


def posted(hook):
    return [json.loads(request.body) for request in hook.requests]


def test_a_channel_that_is_down_gets_the_message_later_and_the_others_only_once(tenders, root, mail, serve):
    hook = serve({"*": "ok"})
    watch = root.watch(query="电梯", notify=["lin@example.com", hook.url + "in/s3cret-path?key=k3y"])
    new = tenders.publish("电梯")
    mail.stop()
    crawl_again()
    let_time_pass()
    [error] = root("get", f"/{watch.pk}")["errors"]
    assert ("lin@example.com" in error, "refused" in error, len(hook.requests)) == (True, True, 1)
    mail.start()
    for _ in range(2):
        let_time_pass()
    assert [new in each for each in (*mail.bodies, *(each["message"] for each in posted(hook)))] == [True, True]
    assert (root("get", f"/{watch.pk}")["errors"], hook.paths) == ([], ["/in/s3cret-path?key=k3y"])


def test_a_message_survives_the_death_of_its_sender(tenders, api, mail, monkeypatch):
    api.watch(query="电梯")
    tenders.publish("电梯")
    with monkeypatch.context() as patch:
        patch.setattr(channels, "send", lambda *args: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            crawl_again()
    assert (delivery.send_one(), len(api("get")["items"][0]["errors"])) == (False, 1)
    let_time_pass()
    assert len(mail.messages) == 1


def test_a_corrected_channel_gets_what_failed(tenders, root, serve):
    broken, hook = serve({"*": Reply(status=500)}), serve({"*": "ok"})
    watch = root.watch(site=tenders.id, notify=[broken.url + "s3cret-path"])
    tenders.publish("电梯")
    crawl_again()
    [error] = root("get", f"/{watch.pk}/reports")["items"][0]["errors"]
    assert ("500" in error, "s3cret" in error) == (True, False)
    root("patch", f"/{watch.pk}", notify=[hook.url])
    work_off()
    assert len(posted(hook)) == 1


def test_crawled_text_stays_text(tenders, root, mail, serve):
    hook = serve({"*": "ok"})
    by_apprise = f"mailto://127.0.0.1:{mail.port}?from=a@example.com&to=b@example.com&format=html"
    root.watch(site=tenders.id, name="a\x1b[31m", notify=["lin@example.com", by_apprise, hook.url])
    tenders.publish("电梯&lt;img src=x&gt;\u202e :smile: \\n")
    crawl_again()
    own, apprises = mail.messages
    assert (own.get_content_type(), "\x1b" in own["Subject"]) == ("text/plain", False)
    assert "<img src=x" not in apprises.get_body(("html",)).get_content()
    assert "<img src=x>" in posted(hook)[0]["message"]
    assert (":smile: \\n" in posted(hook)[0]["message"], "\u202e" in posted(hook)[0]["message"]) == (True, False)


@pytest.mark.parametrize(
    ("pasted", "label"),
    [
        ("https://oapi.dingtalk.com/robot/send?access_token=" + "a1" * 32, "DingTalk"),
        ("https://open.feishu.cn/open-apis/bot/v2/hook/12345678-aaaa-bbbb-cccc-1234567890ab", "Feishu"),
        ("https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=12345678-aaaa-bbbb-cccc-1234567890ab", "WeCom Bot"),
        ("https://hooks.slack.com/services/T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ", "Slack"),
    ],
)
def test_a_chats_own_address_is_known_and_a_message_fits_it(pasted, label):
    channel = channels.read(pasted, is_trusted=False)
    service = channels.describe(channel, is_trusted=False)
    blocks = ['<at user_id="all"></at> @everyone @bob [a](b) <!channel> ' + "电梯" * 150] * 100
    title, body = Message("电梯" * 20, blocks, 120, "http://search.test/r/1").fitted(service)
    assert channel.label == f"{label} …{pasted[-4:]}"
    assert (
        service.most_bytes / 2 < len(f"{'' if service.has_title else title}\r\n{body}".encode()) <= service.most_bytes
    )
    assert body.endswith(f"And {120 - body.count('!channel')} more: http://search.test/r/1")
    assert [markup for markup in ("<", "@everyone", "@bob", "](") if markup in body] == []


def test_only_a_superuser_may_name_the_server_itself(api, serve, mail, tmp_path):
    hook = serve({"*": "ok"})
    port = hook.server_port
    refused = {
        hook.url: "private address",
        f"json://localhost:{port}": "private address",
        f"mailto://example.com:{mail.port}?smtp=127.0.0.1&from=a@example.com": "private address",
        "root@localhost": "private address",
        "syslog://": "files or programs",
        f"slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ?template={tmp_path}/t.json": "files or programs",
        "pigeon://s3cret": "Apprise URL",
        "lin at example.com": "Apprise URL",
    }
    for address, reason in refused.items():
        error = api("post", status=400, query="tea", notify=[address])["error"]
        assert (reason in error, "s3cret" in error) == (True, False), address


def test_each_connection_is_checked_when_it_is_made(root, serve, mail):
    hook = serve({"*": "ok"})
    watch = root.watch(
        query="tea", notify=[hook.url, f"mailto://127.0.0.1:{mail.port}?from=a@example.com&to=b@example.com"]
    )
    User.objects.update(is_superuser=False)
    root("post", f"/{watch.pk}/test")
    work_off()
    assert ["private address" in each for each in root("get", f"/{watch.pk}")["errors"]] == [True, True]
    assert (hook.requests, mail.messages) == ([], [])


def test_addresses_are_sealed_and_never_shown(root, serve, client, settings):
    watch = root.watch(query="tea", notify=[serve({}).url + "s3cret-path"])
    client.force_login(watch.owner)
    paths = ["/watches/", f"/watches/{watch.pk}/", f"/watches/{watch.pk}/edit/", "/watches/new/", "/api/watches"]
    for path in (*paths, "/admin/watches/watch/", f"/admin/watches/watch/{watch.pk}/change/"):
        answer = client.get(path)
        assert (answer.status_code, "s3cret" in answer.text) == (200, False), path
    assert "s3cret" not in str(list(Watch.objects.values()))
    settings.SECRET_KEY = "another"
    root("post", f"/{watch.pk}/test")
    work_off()
    assert "another secret key" in root("get", f"/{watch.pk}")["errors"][0]


def test_a_test_is_sent_once_and_tests_are_limited(api, mail):
    watch = api.watch(query="tea", notify=["a@example.com， b@example.com"], paused=True)
    api("post", f"/{watch.pk}/test")
    work_off()
    assert [each["To"] for each in mail.messages] == ["a@example.com", "b@example.com"]
    Report.objects.bulk_create(Report(watch=watch, is_test=True) for _ in range(29))
    api("post", f"/{watch.pk}/test", status=429)
