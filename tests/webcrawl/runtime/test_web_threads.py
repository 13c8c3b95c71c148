import threading
from queue import Queue

import pytest

from tests.support.waiting import eventually
from webcrawl.runtime import web_threads
from webcrawl.runtime.web_threads import FOR_ONE_CLIENT, FOR_ONE_ROUTE, THREADS, WebThreads


class Requests:
    """Each says when it begins, and lasts until it is let go."""

    def __init__(self):
        self.threads = WebThreads()
        self._begun = Queue()

    def add(self, client, route, count=1, steps_aside=False):
        def work():
            if steps_aside:
                self.threads.step_aside()
            end = threading.Event()
            self._begun.put((client, route, end))
            end.wait(60)

        for _ in range(count):
            self.threads.add(client, route, work)

    def begun(self, count):
        return [self._begun.get(timeout=30) for _ in range(count)]

    def next_is(self, client, route):
        return self.begun(1)[0][:2] == (client, route)


@pytest.fixture
def requests(monkeypatch):
    monkeypatch.setattr(web_threads, "SLOW_SECONDS", 1000)
    return Requests()


def test_one_client_gets_only_some_threads_and_fewer_for_one_route(requests):
    requests.add("a", "/pages/", 50)
    requests.begun(FOR_ONE_ROUTE)
    requests.add("a", "/", 50)
    assert {route for _, route, _ in requests.begun(FOR_ONE_CLIENT - FOR_ONE_ROUTE)} == {"/"}
    requests.add("a", "/explain/")
    requests.add("b", "/")
    assert requests.next_is("b", "/")


def test_a_free_thread_goes_to_the_client_that_has_fewest(requests):
    for client in "abcd":
        for route in "123":
            requests.add(client, route)
    running = requests.begun(THREADS)
    requests.add("a", "/", 50)
    requests.add("newcomer", "/")
    running[-1][2].set()
    assert requests.next_is("newcomer", "/")


def test_after_a_slow_request_those_like_it_go_one_at_a_time(requests, monkeypatch):
    monkeypatch.setattr(web_threads, "SLOW_SECONDS", -1)
    requests.add("a", "/pages/", 50)
    for _, _, end in requests.begun(FOR_ONE_ROUTE):
        end.set()
    assert requests.next_is("a", "/pages/")
    requests.add("a", "/", FOR_ONE_ROUTE)
    assert {route for _, route, _ in requests.begun(FOR_ONE_ROUTE)} == {"/"}


def test_work_that_steps_aside_counts_against_nobody(requests):
    requests.add("a", "/records/", 3 * THREADS, steps_aside=True)
    requests.begun(3 * THREADS)
    requests.add("a", "/records/")
    assert requests.next_is("a", "/records/")


def test_few_downloads_get_ready_at_once_however_many_clients_ask(requests):
    for client in range(2 * THREADS):
        requests.add(str(client), web_threads.DOWNLOADS)
    requests.begun(web_threads.FOR_DOWNLOADS)
    requests.add("newcomer", "/")
    assert requests.next_is("newcomer", "/")


def test_work_that_is_withdrawn_never_begins(requests):
    requests.add("a", "/", FOR_ONE_ROUTE)
    running = requests.begun(FOR_ONE_ROUTE)
    done = Queue()
    first, second = (lambda: done.put("first")), (lambda: done.put("second"))
    for work in (first, second):
        requests.threads.add("a", "/", work)
    requests.threads.withdraw("a", "/", first)
    running[0][2].set()
    assert done.get(timeout=30) == "second"


def test_a_panic_costs_no_thread(requests, caplog):
    def panic():
        raise BaseException

    for _ in range(2 * THREADS):
        requests.threads.add("a", "/", panic)
    eventually(lambda: len(caplog.records) == 2 * THREADS)
    requests.add("a", "/")
    assert requests.next_is("a", "/")
