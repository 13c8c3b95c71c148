import importlib.util
import os
import secrets
import shutil
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest
from django.contrib.auth.models import Group, User
from django.utils import translation
from hypothesis import settings as hypothesis_settings

from crawls.web.browser import chromium
from search.backends import configured
from search.query_log import keeping
from tests.support import scans
from tests.support.ftp_server import FtpServer
from tests.support.product import Product
from tests.support.server import Server

# So that its failed checks show their values.
pytest.register_assert_rewrite("tests.support.second_runs")
hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
hypothesis_settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--database-only", action="store_true", help="for a second run, on another database")


def pytest_collection_modifyitems(config, items):
    def depends_on_the_database(item):
        fixtures = set(item.fixturenames)
        is_a_repeat = "backend" in fixtures and item.callspec.params["backend"] == "opensearch"
        return fixtures & {"transactional_db", "product"} and not fixtures & {"renders", "browser"} and not is_a_repeat

    if config.getoption("--database-only"):
        config.hook.pytest_deselected(items=[item for item in items if not depends_on_the_database(item)])
        items[:] = filter(depends_on_the_database, items)


def lacking(what):
    """CI must have everything. Elsewhere, Python is enough for the rest of the tests."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


@pytest.fixture(autouse=True)
def default_language():
    """A request in Chinese leaves that language active in the test's thread."""
    translation.deactivate()


@pytest.fixture
def db(transactional_db):
    """Crawls and the indexer commit, as they do in use."""


@pytest.fixture
def serve():
    servers = []

    def start(routes, **how):
        servers.append(Server(routes, **how))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def serve_ftp():
    servers = []

    def start(folder, **how):
        servers.append(FtpServer(folder, **how))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture(scope="session")
def libreoffice():
    if not shutil.which("soffice"):
        lacking("LibreOffice")


@pytest.fixture
def recognises():
    """For a test in which the product reads scans."""
    if importlib.util.find_spec("rapidocr") is None or not scans.FONT.exists():
        lacking("The extra “ocr”, or the font Noto Serif CJK,")


@pytest.fixture
def product(tmp_path):
    broker = os.environ.get("TEST_BROKER_URL", "")
    if broker.startswith("redis"):
        import redis

        broker = (
            urlsplit(broker)._replace(path=f"/{int(os.environ.get('PYTEST_XDIST_WORKER', 'gw0')[2:]) + 1}").geturl()
        )
        redis.from_url(broker).flushdb()
    running = Product(tmp_path, os.environ.get("TEST_DATABASE_URL", ""), broker)
    yield running
    running.close()


@pytest.fixture
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        lacking("Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        running = playwright.chromium.launch(executable_path=path, args=quiet)
        yield running
        running.close()


@pytest.fixture
def renders(db):
    """For a test in which the product runs a browser."""
    if not chromium.is_usable(""):
        lacking("Chromium")


@pytest.fixture
def crawler(db, client):
    """A signed-in member of the Crawlers group."""
    user = User.objects.create_user("lin")
    user.groups.add(Group.objects.get(name="Crawlers"))
    client.force_login(user)
    return user


@pytest.fixture
def admin(db, client):
    user = User.objects.create_superuser("root")
    client.force_login(user)
    return user


@pytest.fixture
def search_url():
    """A name of its own in the test cluster."""
    node = os.environ.get("TEST_SEARCH_URL") or lacking("OpenSearch")
    name = f"test{secrets.token_hex(6)}"
    yield f"{node}/{name}"
    urlopen(Request(f"{node}/{name}-*", method="DELETE")).close()


@pytest.fixture
def on_opensearch(db, settings, search_url):
    settings.WEBCRAWL_SEARCH_URL = search_url


@pytest.fixture(params=["tantivy", "opensearch"])
def backend(request, db):
    """Each back end in turn. Searches and the indexer use it too."""
    if request.param == "opensearch":
        request.getfixturevalue("on_opensearch")
    return configured.backend()


@pytest.fixture(autouse=True)
def no_log_writer(monkeypatch):
    """Importing the WSGI module starts a thread, which would write later tests' searches behind their backs."""
    monkeypatch.setattr(keeping, "start_writer", lambda: None)
