"""The product on an empty, migrated MySQL database."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import requests

from tests.support.product import Product


@contextmanager
def fresh_product(server: str = "", broker: str = "") -> Iterator[Product]:
    with tempfile.TemporaryDirectory() as folder:
        product = Product(Path(folder), server or os.environ["TEST_DATABASE_URL"], broker)
        product.env["WEBCRAWL_SEARCHES_PER_MINUTE"] = "1000000"
        # Else every process compiles the product's modules, while those of the peers were compiled by pip.
        product.env.pop("PYTHONDONTWRITEBYTECODE", None)
        if os.environ.get("BENCH_OPENSEARCH"):
            product.env["WEBCRAWL_SEARCH_URL"] = f"{os.environ['TEST_SEARCH_URL']}/{product.database}"
        try:
            product.run("search", "ready")
            yield product
        finally:
            product.close()


def is_answered(search: requests.Response) -> bool:
    """The API gives no results and a notice for a query that is too costly."""
    return search.ok and bool(search.json()["results"] or "notice" not in search.json())


def embed(product: Product) -> None:
    """Make the vectors, and print what that took."""
    began = time.monotonic()
    command = product.start("embed")
    said = command.stdout.read().strip()
    _pid, status, usage = os.wait4(command.pid, 0)
    command.returncode = status
    assert not status, command.errors.read_text()
    seconds = time.monotonic() - began
    cost = f"{seconds:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU and {usage.ru_maxrss / 1000:,.0f} MB"
    print(f"{said} That took {cost}.", flush=True)
