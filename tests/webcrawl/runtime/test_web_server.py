"""Visitors who hold on to connections, through real server processes."""

import json
import os
import select
import sys
from contextlib import closing
from http.client import IncompleteRead

import pytest

from tests.support.visitors import DOWNLOAD, RECORDS, Visitors, crawl_catalogue, serve_with_few_files
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has more loopback addresses than one.")

SEARCH = "/api/search?q=oolong"
# The real server, with lower limits, before an application that answers /N with N bytes, and /hold not at all.
SMALL_SERVER = """
import os, socket, sys, threading
os.environ["DJANGO_SETTINGS_MODULE"] = "webcrawl.settings"
import django
django.setup()
from django.http import StreamingHttpResponse
from webcrawl.runtime import web_server

def application(environ, start_response):
    name = environ["PATH_INFO"][1:]
    if name == "hold":
        threading.Event().wait()
    start_response("200 OK", [])
    return StreamingHttpResponse(iter(lambda: b"x" * 50_000, None)) if name == "endless" else [b"x" * int(name)]

vars(web_server).update(eval(sys.argv[1]))
listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
web_server.Server(application, listener).run()
"""


@pytest.fixture
def small_server(product):
    crowds = []

    def start(limits=None, **env):
        process = product.start(limits or {}, program=("-c", SMALL_SERVER), **env)
        crowds.append(Visitors(process.stdout.readline().strip()))
        return crowds[-1]

    yield start
    for crowd in crowds:
        crowd.close()


def is_closed(connection):
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(0))


def is_whole(response):
    try:
        response.read()
    except (IncompleteRead, ConnectionError):
        return False
    return True


def test_idle_connections_and_stalled_downloads_keep_nobody_out(product):
    crawl_catalogue(product)
    server = serve_with_few_files(product)
    with closing(Visitors(product.address)) as visitors:
        idle = [visitors.connect(sending=b"GET / HTTP/1.1\r\nHo" * (number % 2)) for number in range(500)]
        stalled = [client.getresponse() for client in [visitors.ask(DOWNLOAD) for _ in range(24)]]
        assert [response.status for response in stalled] == [200] * 24
        assert product.get(SEARCH)["total"] == 1
        assert not any(map(is_closed, idle))

        # One address gets half of the places for downloads, and another gets one of the rest.
        refused = visitors.ask(DOWNLOAD).getresponse()
        assert (refused.status, b"Too many downloads" in refused.read()) == (429, True)
        for response in (visitors.ask(DOWNLOAD, source=2).getresponse(), stalled[0]):
            body = response.read()
            assert len(body) > 26_000_000
            assert len({json.loads(line)["id"] for line in body.splitlines()}) == RECORDS

        # Those who hang up leave their places.
        visitors.close()
        for _ in range(24):
            eventually(lambda: stalled.append(visitors.ask(DOWNLOAD).getresponse()) or stalled[-1].status == 200)
    assert "Traceback" not in server.errors.read_text()


def test_at_the_limit_the_address_with_the_most_connections_loses_its_oldest(small_server):
    visitors = small_server({"MOST_CONNECTIONS": 20})
    patient = visitors.connect(source=2)
    crowd = [visitors.connect() for _ in range(40)]
    assert visitors.ask("/5", source=3).getresponse().read() == b"xxxxx"
    assert [is_closed(each) for each in (patient, crowd[0], crowd[-1])] == [False, True, False]


@pytest.mark.parametrize("proxied", [False, True])
def test_requests_that_never_end_leave_threads_for_other_addresses_and_routes(small_server, proxied):
    visitors = small_server(WEBCRAWL_URL="http://search.test" if proxied else "")
    for number in range(40):
        # Only a proxy is believed, and only in what it has added.
        visitors.ask("/hold", **{"X-Forwarded-For": f"10.0.0.{number}" + ", 10.1.1.1" * proxied})
    assert visitors.ask("/1", **{"X-Forwarded-For": "10.1.1.1"}).getresponse().read() == b"x"
    assert visitors.ask("/2", source=2).getresponse().read() == b"xx"


def test_unread_answers_to_requests_that_were_sent_together_hold_no_thread(small_server):
    visitors = small_server()
    for _ in range(15):
        assert visitors.connect(sending=b"GET /10000000 HTTP/1.1\r\n\r\n" * 3).recv(12) == b"HTTP/1.1 200"
    assert visitors.ask("/1").getresponse().read() == b"x"


def test_unread_answers_are_dropped_when_they_fill_the_buffers(small_server):
    visitors = small_server({"MOST_BUFFERED": 60_000_000})
    patient = visitors.ask("/20000000", source=2).getresponse()
    crowd = [visitors.ask("/20000000").getresponse() for _ in range(10)]
    assert not is_whole(eventually(lambda: has_hung_up(crowd)))
    assert is_whole(patient)


def test_unfinished_uploads_are_dropped_when_they_fill_the_buffers(small_server):
    visitors = small_server({"MOST_BUFFERED": 1_000_000})
    upload = b"POST /1 HTTP/1.1\r\nContent-Length: 9000000\r\n\r\n" + b"x" * 600_000
    first, second = visitors.connect(sending=upload), visitors.connect(sending=upload)
    eventually(lambda: is_closed(first) or is_closed(second))
    assert is_closed(first) != is_closed(second)


def test_a_download_that_is_not_read_is_ended(small_server):
    visitors = small_server({"IDLE_SECONDS": 0.5})
    response = visitors.ask("/endless").getresponse()
    assert not is_whole(eventually(lambda: has_hung_up([response])))


def has_hung_up(responses):
    """One whose other end the server has closed. Behind unread data, only the system's table shows that."""
    with open("/proc/net/tcp") as table:
        # The local and remote addresses by the socket's inode, which is 0 once it is closed.
        ends = {int(row[9]): (row[1], row[2]) for row in map(str.split, list(table)[1:]) if row[9] != "0"}
    for response in responses:
        local, remote = ends.get(os.fstat(response.fileno()).st_ino, ("", ""))
        if (remote, local) not in ends.values():
            return response
    return None
