"""A server for sites of any size, light enough to share two cores with the crawler.

/SIZE/NUMBER is one page of a site with SIZE pages: about 400 words, and 25 links of which 10 lead further down.
"""

import asyncio
import random
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tests.support.waiting import free_port, wait_for

_RNG = random.Random(1)
WORDS = ["".join(_RNG.choices("abcdefghiklmnoprstuw", k=_RNG.randint(3, 9))) for _ in range(20_000)]
_PARAGRAPHS = [f"tea {' '.join(_RNG.choices(WORDS, k=45))} 图书馆周末供应绿茶" for _ in range(5000)]


def links_and_paragraphs(size: int, number: int) -> tuple[list[int], list[str]]:
    rng = random.Random(number)
    targets = [*range(10), *range(10 * number + 1, 10 * number + 11), *(rng.randint(0, number) for _ in range(5))]
    return [target for target in targets if target < size], rng.choices(_PARAGRAPHS, k=8)


def page(size: int, number: int) -> bytes:
    targets, paragraphs = links_and_paragraphs(size, number)
    links = "".join(f'<a href="{target}">page {target}</a> ' for target in targets)
    text = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return f"<title>Page {number}</title><nav>{links}</nav>{text}".encode()


class _Answering(asyncio.Protocol):
    def connection_made(self, transport: Any) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        parts = data.split(b" ", 2)[1].split(b"/")[1:]
        body = page(*map(int, parts)) if len(parts) == 2 else b""
        head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n\r\n" % len(body)
        self.transport.write(head + body)


@contextmanager
def hosts(count: int) -> Iterator[list[str]]:
    ports = [*{free_port() for _ in range(count + 20)}][:count]
    with subprocess.Popen([sys.executable, "-m", __name__, *map(str, ports)]) as server:
        try:
            wait_for(ports[-1])
            yield [f"http://127.0.0.1:{port}" for port in ports]
        finally:
            server.terminate()


async def _serve(ports: list[int]) -> None:
    for port in ports:
        await asyncio.get_running_loop().create_server(_Answering, "127.0.0.1", port)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(_serve([int(port) for port in sys.argv[1:]]))
