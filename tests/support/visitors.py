"""Visitors who connect to a running product and then do nothing, and a site that gives them something to download."""

import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

from tests.support.product import ROOT
from tests.support.server import Server, page

RECORDS = 13_000
DOWNLOAD = "/sites/1/records/?format=jsonl"

_SITE_FILE = """start = ["{}"]

[[rules]]
allow = 'shelf'
record = "book"
each = "li"
fields.id = {{ css = "b::text" }}
fields.blurb = {{ css = "i::text" }}
"""


def crawl_catalogue(product):
    """A public site whose records come to over 26 MB. Its front page says “oolong”."""
    routes = {"/": page("oolong", *(f"/shelf{first}" for first in range(0, RECORDS, 500)))}
    for first in range(0, RECORDS, 500):
        books = (f"<li><b>{number}</b> <i>{'-' * 2000}</i>" for number in range(first, first + 500))
        routes[f"/shelf{first}"] = f"<ul>{''.join(books)}</ul>"
    site = Server(routes)
    try:
        (product.folder / "catalogue.toml").write_text(_SITE_FILE.format(site.url))
        product.run("crawl", "--config", "catalogue.toml", "--public")
    finally:
        site.close()


def serve_with_few_files(product):
    """As `product.serve`, under the usual limit of 1,024 open files, with no way to raise it."""
    limit = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))"
    manage = f"import runpy; runpy.run_path({str(ROOT / 'manage.py')!r}, run_name='__main__')"
    return product.serve(program=("-c", f"{limit}; {manage}"))


class Visitors:
    """Each comes from a loopback address, 127.0.0.`source`."""

    def __init__(self, address):
        self._port = urlsplit(address).port
        self._sockets = []

    def connect(self, source=1, sending=b""):
        connection = socket.socket()
        self._sockets.append(connection)
        # Else the system would take in several MB for a visitor who reads nothing.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 * 1024)
        connection.settimeout(60)
        connection.bind((f"127.0.0.{source}", 0))
        connection.connect(("127.0.0.1", self._port))
        connection.sendall(sending)
        return connection

    def ask(self, path, source=1, **headers):
        """Send a request. `getresponse` then reads the headers, and nothing more until it is told to."""
        client = HTTPConnection("127.0.0.1", self._port)
        client.sock = self.connect(source)
        client.request("GET", path, headers=headers)
        return client

    def close(self):
        for connection in self._sockets:
            # The socket's own `close` would leave it open for as long as a response reads from it.
            if (descriptor := connection.detach()) >= 0:
                socket.close(descriptor)
        self._sockets.clear()
