import gettext
import re
import shutil
import subprocess
from datetime import UTC, datetime

from crawls.models import Crawl
from tests.conftest import lacking
from tests.support.crawling import crawl
from tests.support.product import ROOT
from tests.support.server import page

CATALOGUE = "webcrawl/locale/zh_Hans/LC_MESSAGES/django"


def entries(path):
    with path.open("rb") as file:
        return {key: text for key, text in gettext.GNUTranslations(file)._catalog.items() if key}


def test_every_string_is_translated_and_the_compiled_file_is_current(product):
    if not shutil.which("xgettext"):
        lacking("gettext")
    for name in ("webcrawl", "crawls", "search", "watches", "templates"):
        shutil.copytree(ROOT / name, product.folder / name, ignore=shutil.ignore_patterns("demo", "__pycache__"))
    command = ("makemessages", "-l", "zh_Hans", "-e", "html,xml,py", "--no-obsolete", "-i", "data")
    assert product.start(*command, program=("-m", "django"), DJANGO_SETTINGS_MODULE="webcrawl.settings").wait() == 0
    source, compiled = product.folder / f"{CATALOGUE}.po", product.folder / "fresh.mo"
    said = subprocess.run(["msgfmt", "--statistics", source, "-o", compiled], capture_output=True, text=True).stderr
    assert re.fullmatch(r"\d+ translated messages\.\n", said)
    assert entries(compiled) == entries(ROOT / f"{CATALOGUE}.mo")


def test_pages_follow_the_browsers_language_and_zone_until_the_user_switches(client, admin, serve):
    path = crawl(serve({"/": page("", "/gone")}).url).get_absolute_url()
    Crawl.objects.update(started_at=datetime(2026, 1, 1, 20, tzinfo=UTC))
    chinese = {"Accept-Language": "zh-CN,zh;q=0.9"}
    client.cookies["webcrawl_zone"] = "Asia/Shanghai"
    assert "2026-01-02 04:00" in client.get(path).text
    assert "服务器返回 404" in client.get(f"{path}visits/", headers=chinese).text
    assert "抓取任务" in client.get("/admin/", headers=chinese).text
    client.post("/language/", {"language": "en"})
    assert "Crawl again" in client.get(path, headers=chinese).text
