"""A loopback server that sends exactly the bytes that a test gives it, and keeps its connections open."""

import contextlib
import socketserver
import threading
import time


class _Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError):
            while request_line := self.rfile.readline().decode():
                headers = {}
                while line := self.rfile.readline().decode().strip():
                    name, _, value = line.partition(": ")
                    headers[name] = value
                path = request_line.split()[1]
                self.server.requests.append((self.client_address[1], path))
                for piece in self.server.answer(path, headers):
                    if piece is HANG_UP:
                        return
                    if isinstance(piece, float):
                        time.sleep(piece)
                    else:
                        self.wfile.write(piece if isinstance(piece, bytes) else piece.encode())


HANG_UP = object()


class RawServer(socketserver.ThreadingTCPServer):
    """`answer` takes a path and headers, and gives pieces: text, bytes, seconds to wait, or HANG_UP."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        # Each with the client's port, which tells the connections apart.
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exc_info):
        self.shutdown()
        self.server_close()
