"""The peer for search, with its default settings, given the same titles and texts."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import requests

from bench.support.sites import DATA
from tests.support.product import Product
from tests.support.waiting import free_port, wait_for

_CROPPED = {"attributesToRetrieve": ["url", "title"], "attributesToCrop": ["text"], "attributesToHighlight": ["text"]}


@contextmanager
def loaded_from(product: Product) -> Iterator[Callable[[str], list[Any]]]:
    """Yields a function from a query to its ten hits, with cropped highlights."""
    program = DATA / "meilisearch/bin/meilisearch"
    if not program.exists():
        subprocess.run(["micromamba", "create", "-yq", "-p", program.parents[1], "-c", "conda-forge", "meilisearch"])
    port, session = free_port(), requests.Session()
    session.trust_env = False
    root = f"http://127.0.0.1:{port}"
    command = [str(program), "--no-analytics", "--http-addr", f"127.0.0.1:{port}", "--log-level", "ERROR"]
    with (
        tempfile.TemporaryDirectory() as work,
        subprocess.Popen(command, cwd=work, stderr=subprocess.DEVNULL) as server,
    ):
        try:
            wait_for(port)
            session.patch(f"{root}/indexes/pages/settings", json={"searchableAttributes": ["title", "text"]})
            pages = map(json.loads, product.start("export").stdout)
            rows = [{"id": n, "url": p["url"], "title": p["title"], "text": p["puredata"]} for n, p in enumerate(pages)]
            for start in range(0, len(rows), 500):
                session.post(f"{root}/indexes/pages/documents", json=rows[start : start + 500]).raise_for_status()
            while session.get(f"{root}/tasks?statuses=enqueued,processing").json()["results"]:
                time.sleep(1)
            assert session.get(f"{root}/indexes/pages/stats").json()["numberOfDocuments"] == len(rows)
            search = f"{root}/indexes/pages/search"
            yield lambda query: session.post(search, json={"q": query, "limit": 10, **_CROPPED}).json()["hits"]
        finally:
            server.terminate()
