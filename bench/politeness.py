"""Against a server that takes 200 ms for each answer: are the threads kept busy, and the limits kept?"""

import threading
from itertools import pairwise
from typing import Any

from bench.support.product import fresh_product
from tests.support.server import Reply, Server, page

ANSWER_SECONDS = 0.2


class CountingServer(Server):
    """Counts open connections, busy or idle."""

    connections = most_connections = 0
    counting = threading.Lock()

    def finish_request(self, *args: Any) -> None:
        with self.counting:
            self.connections += 1
            self.most_connections = max(self.most_connections, self.connections)
        try:
            super().finish_request(*args)
        finally:
            with self.counting:
                self.connections -= 1


def measure(threads: int, pages: int, delay: float = 0) -> None:
    def tree(request: Any) -> Reply:
        number = int(request.path[1:] or 0)
        below = range(number * 60 + 1, min(number * 60 + 61, pages))
        return Reply(page(f"page {number}", *(f"/{each}" for each in below)), wait=ANSWER_SECONDS)

    site = CountingServer({"*": tree})
    with fresh_product() as product:
        product.run("crawl", site.url, "-d", "all", "-t", threads, "--delay", delay)
    site.close()
    times = sorted(request.at for request in site.requests)
    rate = len(site.paths) / (times[-1] + ANSWER_SECONDS - times[0])
    share = "" if delay else f"{rate / (threads / ANSWER_SECONDS):.1%} of the ideal, "
    gap = f", shortest gap {min(b - a for a, b in pairwise(times)):.3f} s" if delay else ""
    print(f"{threads} threads, delay {delay}: {len(site.paths):,} pages, {rate:.1f} a second, {share}", end="")
    print(f"at most {site.most_connections} connections{gap}", flush=True)


if __name__ == "__main__":
    measure(10, 1000)
    measure(50, 5000)
    measure(10, 100, delay=0.1)
