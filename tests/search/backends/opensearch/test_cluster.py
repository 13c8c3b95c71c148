"""What only a cluster can do wrong. A loopback server stands before the real node, and can refuse in its place."""

import json
import ssl
import threading
from base64 import b64encode
from contextlib import nullcontext
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest
import trustme
from django.core.management import CommandError, call_command
from django.db import connection

from crawls.changes import consumers
from crawls.models import Page
from search import indexer
from search.backends import configured
from search.backends.base import Busy, Elsewhere, Unreachable
from search.backends.opensearch import cluster, locks, outages
from search.models import IndexState
from tests.search.backends.contract.test_writing import document, ids
from tests.support.crawling import add_pages, found, search, update_index
from tests.support.server import Reply, page

pytestmark = pytest.mark.usefixtures("on_opensearch")


def ask(url, method="GET"):
    with urlopen(Request(url, method=method)) as answer:
        return json.load(answer)


def forwarded(request, node):
    headers = {"Content-Type": "application/json"}
    try:
        answer = urlopen(Request(node + request.path, request.body or None, headers, method=request.method))
    except HTTPError as refusal:
        answer = refusal
    with answer:
        return Reply(answer.read(), answer.status, "application/json")


@pytest.fixture
def faults(on_opensearch, settings, serve, search_url, monkeypatch):
    """A list of functions, each of which answers one bulk request in the node's place. None is an outage."""
    node, _slash, name = search_url.rpartition("/")
    waiting = []

    def forward(request):
        if waiting and waiting[0] is None:
            return Reply(status=0)
        if waiting and "_bulk" in request.path:
            return waiting.pop(0)(request)
        return forwarded(request, node)

    settings.WEBCRAWL_SEARCH_URL = serve({"*": forward}).url + name
    monkeypatch.setattr("search.backends.opensearch.writing.WAITS", (0, 0))
    return waiting


def failing_items(status):
    def answer(request):
        item = {"index": {"status": status, "error": {"type": "rejected_execution_exception"}}}
        return Reply(
            json.dumps({"errors": True, "items": [item] * request.body.count(b'"_id"')}), type="application/json"
        )

    return answer


def test_a_429_is_tried_again_for_a_request_and_for_an_item(faults):
    add_pages({"a": "tea"})
    faults += [lambda request: Reply("{}", 429, "application/json"), failing_items(429)]
    add_pages({"b": "tea"})
    assert (sorted(found("tea")), faults) == (["a", "b"], [])


@pytest.mark.parametrize("answers", [[failing_items(503)], [failing_items(429)] * 3])
def test_a_change_whose_item_failed_is_not_taken_for_done(faults, answers):
    add_pages({"a": "tea"})
    faults += answers
    with pytest.raises(Unreachable):
        add_pages({"b": "tea"})
    assert (found("tea"), indexer.is_caught_up()) == (["a"], False)
    update_index()
    assert sorted(found("tea")) == ["a", "b"]


def test_an_outage_is_named_to_visitors_and_costs_neither_the_index_nor_a_change(faults, client, admin, caplog):
    outages._log_once.cache_clear()
    add_pages({"a": "tea"})
    live = IndexState.read().live
    faults.append(None)
    with pytest.raises(Unreachable):
        add_pages({"b": "tea"})
    shown = client.get("/?q=tea").text
    assert ("Search is not available" in shown, "127.0.0.1" in shown) == (True, False)
    assert "A search failed" in caplog.text
    for path in ("/?q=tea", "/?q=tea&format=csv", "/?q=tea&format=atom", "/api/search?q=tea"):
        answer = client.get(path)
        assert (answer.status_code, "not available" in answer.text, "Nothing was" in answer.text) == (503, True, False)
    with pytest.raises(CommandError, match="not available"):
        call_command("search", "tea")
    assert client.get("/healthz").json()["index"]["reachable"] is False
    assert "OpenSearch does not answer" in client.get("/status/").text
    faults.clear()
    update_index()
    assert (sorted(found("tea")), IndexState.read().live) == (["a", "b"], live)
    assert client.get("/healthz").json()["index"]["reachable"] is True


@pytest.mark.parametrize("newer", [[document(1, "coffee")], []], ids=["edited", "deleted"])
def test_an_older_writer_cannot_undo_a_newer_ones_work(newer):
    update_index()
    backend = configured.backend()
    frozen = backend.writer(backend.names().live)
    frozen.replace([1], [document(1, "tea")])
    next_one = backend.writer(backend.names().live)
    next_one.replace([1], newer)
    with pytest.raises(Busy):
        frozen.replace([1], [document(1, "tea")])
    next_one.commit()
    assert (ids(backend, "tea"), ids(backend, "coffee")) == ([], [1] * len(newer))


def test_a_rebuild_moves_the_alias_and_leaves_another_installations_index(search_url, settings):
    add_pages({"a": "tea"})
    ask(f"{search_url}-v2-theirs", "PUT")
    settings.WEBCRAWL_SEARCH_SHARDS = 1
    indexer.rebuild(threading.Event())
    name = urlsplit(search_url).path[1:]
    live = f"{name}-{IndexState.read().live}"
    assert (list(ask(search_url)), set(ask(f"{search_url}-*"))) == ([live], {live, f"{name}-v2-theirs"})
    assert found("tea") == ["a"]


def test_a_deleted_index_is_not_made_anew_by_a_write_but_rebuilt(search_url):
    add_pages({"a": "tea"})
    writer = configured.backend().writer(IndexState.read().live)
    ask(f"{search_url}-*", "DELETE")
    with pytest.raises(Exception, match="does not have it"):
        writer.replace([1], [document(1, "tea")])
    assert (ask(f"{search_url}-*"), bool(search("tea").notice)) == ({}, True)
    update_index()
    assert found("tea") == ["a"]


def test_moving_either_way_needs_only_a_claim_and_a_rebuild(settings, search_url):
    for number, url in enumerate((search_url, "", search_url)):
        settings.WEBCRAWL_SEARCH_URL = url
        if number:
            with pytest.raises(Elsewhere):
                update_index()
        indexer.claim()
        add_pages({f"page{number}": "tea"})
        assert len(found("tea")) == number + 1


def test_a_writer_that_has_lost_its_lock_leaves_its_changes_to_the_next(monkeypatch):
    add_pages({"a": "tea"})
    consumers.announce([Page.objects.get().pk])
    real_write = indexer._write

    def write_and_lose_the_lock(writer, page_ids):
        real_write(writer, page_ids)
        if connection.vendor != "mysql":
            writer._has_the_lock = lambda: False
            return
        with connection.cursor() as cursor:
            cursor.execute("SELECT IS_USED_LOCK(%s)", [locks.name_of("index")])
            cursor.execute("KILL %s", cursor.fetchone())

    with monkeypatch.context() as patch:
        patch.setattr(indexer, "_write", write_and_lose_the_lock)
        update_index()
    assert not indexer.is_caught_up()
    update_index()
    assert indexer.is_caught_up()


def test_over_tls_it_needs_a_trusted_certificate_and_the_password_and_says_which_is_wrong(
    settings, serve, search_url, tmp_path
):
    node, _slash, name = search_url.rpartition("/")
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    def guard(request):
        is_known = request.headers["Authorization"] == "Basic " + b64encode("lin:p@ss/密码".encode()).decode()
        return forwarded(request, node) if is_known else Reply("Unauthorized", 401)

    port = serve({"*": guard}, tls=context).server_port

    def use(password, ca_file):
        settings.WEBCRAWL_SEARCH_URL = f"https://lin:{password}@127.0.0.1:{port}/{name}"
        settings.WEBCRAWL_SEARCH_CA_FILE = str(ca_file)
        update_index()

    for password, ca_file, cause in (
        ("p%40ss%2F密码", "", "certificate"),
        ("wrong", tmp_path / "ca.pem", "401 Unauthorized"),
    ):
        with pytest.raises(Unreachable) as refusal:
            use(password, ca_file)
        assert cause in refusal.value.cause
    use("p%40ss%2F密码", tmp_path / "ca.pem")
    add_pages({"a": "tea"})
    assert found("tea") == ["a"]


def test_a_node_that_is_starting_costs_no_index(settings, serve, search_url):
    add_pages({"a": "tea"})
    live = IndexState.read().live

    def starting(request):
        """As a real one answers until it has read its state."""
        kind, status = ("cluster_block", 503) if "_search" in request.path else ("index_not_found", 404)
        return Reply(json.dumps({"error": {"type": f"{kind}_exception"}}), status, "application/json")

    settings.WEBCRAWL_SEARCH_URL = serve({"*": starting}).url + search_url.rpartition("/")[2]
    for step in (update_index, lambda: configured.backend().give_up(live)):
        with pytest.raises(Unreachable):
            step()
    assert IndexState.read().live == live


@pytest.mark.parametrize("answer", [Reply(status=0), Reply("<p>Welcome to nginx")], ids=["silence", "a web page"])
def test_a_wrong_address_does_not_cost_the_embedded_index(settings, serve, answer):
    settings.WEBCRAWL_SEARCH_URL = ""
    add_pages({"a": "tea"})
    settings.WEBCRAWL_SEARCH_URL = serve({"*": answer}).url + "name"
    with pytest.raises(CommandError, match="OpenSearch"):
        call_command("reindex")
    settings.WEBCRAWL_SEARCH_URL = ""
    assert found("tea") == ["a"]


def test_a_silent_cluster_holds_up_one_search_and_is_tried_again_later(settings, serve, search_url, monkeypatch):
    add_pages({"a": "tea"})
    node, _slash, name = search_url.rpartition("/")
    proxy = serve({"*": Reply(wait=5)})
    settings.WEBCRAWL_SEARCH_URL = proxy.url + name
    monkeypatch.setattr(cluster, "SECONDS", 2)
    assert ([search("tea").is_incomplete for _ in range(3)], len(proxy.requests)) == ([True] * 3, 1)
    proxy.routes["*"] = lambda request: forwarded(request, node)
    monkeypatch.setattr(outages, "_next_try", dict.fromkeys(outages._next_try, 0))
    assert [found("tea"), found("tea")] == [["a"]] * 2


def test_a_rebuilder_that_has_lost_its_lock_removes_nothing(monkeypatch):
    add_pages({"a": "tea"})
    monkeypatch.setattr(locks, "held", lambda job, wait_seconds: nullcontext(lambda: False))
    backend = configured.backend()
    with pytest.raises(Busy), backend.lock("rebuild"):
        backend.remove_all_but("")
    assert found("tea") == ["a"]


@pytest.mark.parametrize("password", ["Ab[s3cret]9", "s3cret＃1", "密码s3cret"])
def test_any_password_can_be_typed_as_it_is(product, search_url, password):
    url = search_url.replace("//", f"//lin:{password}@")
    assert "0 pages" in product.run("reindex", WEBCRAWL_SEARCH_URL=url).stdout


def test_another_database_with_the_same_name_for_its_index_leaves_this_ones_alone(product, search_url):
    add_pages({"a": "tea"})
    product.run("reindex", WEBCRAWL_SEARCH_URL=search_url)
    assert found("tea") == ["a"]


def test_a_server_with_another_setting_does_not_start_and_takes_nothing_from_the_others(product, search_url, serve):
    product.env["WEBCRAWL_SEARCH_URL"] = search_url
    product.run("crawl", serve({"/": page("tea")}).url)
    for other in (search_url + "typo", ""):
        refusal = product.run("serve", "--port", 0, status=1, WEBCRAWL_SEARCH_URL=other).stderr
        assert "another WEBCRAWL_SEARCH_URL" in refusal
    assert product.search("tea")["total"] == 1
