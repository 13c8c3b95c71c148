import threading
from concurrent.futures import ThreadPoolExecutor

from django.contrib.auth.models import AnonymousUser
from django.http import StreamingHttpResponse

from webcrawl import downloads


def download(rf, address, rows):
    request = rf.get("/api/rows", REMOTE_ADDR=address)
    request.user = AnonymousUser()
    return downloads.limit(lambda request: StreamingHttpResponse(rows))(request)


def test_each_client_gets_half_of_the_places_that_are_left_until_it_gives_them_back(rf, db, monkeypatch):
    monkeypatch.setattr(downloads, "_running", type(downloads._running)())
    asked = [[download(rf, f"10.0.0.{client}", []) for _ in range(30)] for client in range(3)]
    assert [sum(each.status_code == 200 for each in own) for own in asked] == [24, 12, 6]
    for response in asked[0]:
        response.close()
    assert download(rf, "10.0.0.2", []).status_code == 200


def test_rows_are_sent_in_few_pieces_and_an_empty_one_does_not_end_them(rf):
    rows = [b"", b"", *[b"x" * 100] * 2000, b"", b"end"]
    pieces = list(download(rf, "10.0.1.1", rows))
    assert b"".join(pieces) == b"".join(rows)
    assert len(pieces) < 10


def test_a_download_that_is_slow_to_make_holds_up_no_other_clients(rf):
    begun, go_on = threading.Event(), threading.Event()

    def slow_rows():
        begun.set()
        yield b"late" if go_on.wait(30) else b"never told to go on"

    with ThreadPoolExecutor() as pool:
        slow = pool.submit(download(rf, "10.0.2.1", slow_rows()).getvalue)
        begun.wait(30)
        assert download(rf, "10.0.2.2", [b"early"]).getvalue() == b"early"
        go_on.set()
        assert slow.result() == b"late"
