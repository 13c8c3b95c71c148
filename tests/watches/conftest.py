import json

import pytest
from django.utils import timezone

from crawls import control
from crawls.articles import refreshing
from crawls.changes import applying
from crawls.models import Site
from tests.support.crawling import crawl, finish, update_index
from tests.support.mail import MailServer
from tests.support.tenders import Tenders
from watches import delivery, steering
from watches.models import Report, Watch
from watches.news import collecting, rounds
from webcrawl import environment
from webcrawl.models import Token


@pytest.fixture
def mail(settings, monkeypatch):
    server = MailServer()
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    settings.MAIL_SETTINGS = environment.mail()
    yield server
    server.stop()


@pytest.fixture
def tenders(db, serve):
    """Crawled once."""
    site = Tenders(total=12)
    site.server = serve({"*": site})
    site.id = crawl(site.server.url, depth=None, retries=0).site_id
    work_off()
    return site


class Api:
    def __init__(self, client, user):
        self.client = client
        self.headers = {"Authorization": f"Bearer {Token.issue(user, 'test')}"}

    def __call__(self, method, path="", status=200, **body):
        send = getattr(self.client, method)
        data = {} if method == "get" else json.dumps(body)
        answer = send(f"/api/watches{path}", data, content_type="application/json", headers=self.headers)
        assert answer.status_code == status, answer.text
        return answer.json() if answer.content else None

    def watch(self, **body):
        return Watch.objects.get(pk=self("post", **{"notify": ["lin@example.com"]} | body)["id"])


@pytest.fixture
def api(client, crawler, mail):
    """As a user who is no superuser."""
    return Api(client, crawler)


def work_off():
    """As the workers would after a crawl."""
    while applying.apply_some():
        pass
    while site_id := refreshing.due_site():
        refreshing.refresh_some(site_id)
    update_index()
    steering.tidy()
    collecting.collect()
    rounds.run_due()
    while delivery.send_one():
        pass


def crawl_again(new_only=False):
    done = [finish(control.start(site, new_only=new_only)[0]) for site in Site.objects.all()]
    work_off()
    return done[-1]


def let_time_pass():
    Report.objects.exclude(due_at=None).update(due_at=timezone.now())
    work_off()
