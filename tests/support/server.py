"""A loopback web server that answers, or misbehaves, as a test tells it to."""

import contextlib
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: object = b""
    status: int = 200
    type: str = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)
    wait: float = 0


def page(text="", *links, title="", head=""):
    anchors = "".join(f'<a href="{link}">{link}</a> ' for link in links)
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body><p>{text}</p>{anchors}</body></html>"


def redirect(to, status=302, **headers):
    return Reply(status=status, headers={"Location": to, **headers})


def in_turn(*replies):
    """Gives each reply once, and the last from then on."""
    left = list(replies)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


@dataclass
class Request:
    path: str
    headers: object
    method: str
    body: bytes
    at: float


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.path, self.headers, self.command, body, time.monotonic())
        with site.lock:
            site.requests.append(request)
            site.busy += 1
            site.most_busy = max(site.most_busy, site.busy)
        try:
            reply = site.routes.get(self.path, site.routes.get("*") if self.path != "/robots.txt" else None)
            reply = reply(request) if callable(reply) else reply
            reply = Reply(status=404) if reply is None else reply if isinstance(reply, Reply) else Reply(reply)
            site.closing.wait(reply.wait)
        finally:
            with site.lock:
                site.busy -= 1
        with contextlib.suppress(OSError):
            self._send(reply)

    do_POST = do_PUT = do_GET

    def _send(self, reply):
        """A status of 0 hangs up. A body that is neither text nor bytes is streamed."""
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.close_connection = not reply.status or not isinstance(body, bytes) or "Content-Length" in reply.headers
        if not reply.status:
            return
        self.send_response(reply.status)
        headers = {"Content-Type": reply.type} if reply.type else {}
        if isinstance(body, bytes):
            headers["Content-Length"] = len(body)
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [body] if isinstance(body, bytes) else body:
            if self.server.closing.is_set():
                break
            self.wfile.write(chunk)

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    """`routes` maps a path, or "*" for the rest, to a page, a Reply, or a function of the request."""

    request_queue_size = 256

    def __init__(self, routes, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.routes = routes
        self.requests = []
        self.busy = self.most_busy = 0
        self.lock = threading.Lock()
        self.closing = threading.Event()
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.url = self.origin + "/"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def paths(self):
        return [request.path for request in self.requests if request.path != "/robots.txt"]

    def handle_error(self, request, client_address):
        """Crawlers hang up, and tests refuse handshakes."""

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()
