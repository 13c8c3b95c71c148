"""Writing pages in bulk, so that an older write never overwrites a newer one.

A writer's version is the database's time at its start, when it held the lock. One that has lost the lock, as a frozen
process does, cannot overwrite what the next has written. Nor can it commit, so its changes stay to be done.
"""

import time
from collections.abc import Callable, Sequence

from django.db.models.functions import Now
from opensearchpy import OpenSearch, TransportError

from search.backends.base import Busy, DiskFull, Unreachable, Writer
from search.backends.document import Document
from search.backends.opensearch import cluster
from search.backends.opensearch.documents import to_opensearch
from search.backends.opensearch.queries import Json
from search.models import IndexState

# Between tries, while the cluster says that it has too much to do.
WAITS = (0.2, 0.5, 1, 2, 4, 8)
# A cluster takes 100 MB in a request, and a character can have four bytes.
_CHARS_IN_A_REQUEST = 5_000_000

# An action, and for a page that exists its document.
Item = list[Json]


class ClusterWriter(Writer):
    def __init__(self, client: OpenSearch, alias: str, has_the_lock: Callable[[], bool]) -> None:
        self._client, self._alias, self._has_the_lock = client, alias, has_the_lock
        now = IndexState.objects.values_list(Now(), flat=True).get(pk=IndexState.read().pk)
        self._version = {"version": round(now.timestamp() * 1_000_000), "version_type": "external_gte"}
        self._has_written = False

    def replace(self, page_ids: Sequence[int], documents: Sequence[Document]) -> None:
        self._check_the_lock()
        self._has_written = True
        gone = set(page_ids) - {document.pk for document in documents}
        items: list[Item] = [[{"delete": {"_id": pk, **self._version}}] for pk in gone]
        chars = 0
        for document in documents:
            items.append([{"index": {"_id": document.pk, **self._version}}, to_opensearch(document)])
            chars += len(document.puredata)
            if chars > _CHARS_IN_A_REQUEST:
                self._send(items)
                items, chars = [], 0
        self._send(items)

    def _send(self, items: list[Item]) -> None:
        for wait in (0, *WAITS):
            if not items:
                return
            time.sleep(wait)
            with cluster.guarded():
                items = self._put_off(items)
        if items:
            raise Unreachable("429 It has too much to do.")

    def _put_off(self, items: list[Item]) -> list[Item]:
        """Send them, and return those that are to be sent again."""
        lines = [line for item in items for line in item]
        try:
            # To an alias, because a write to an index that has been removed would make it anew, with no mapping.
            answer = self._client.bulk(body=lines, index=self._alias, require_alias=True)
        except TransportError as error:
            if error.status_code == 429 and "flood-stage" not in str(error.info):
                return items
            raise
        again = []
        for item, outcome in zip(items, answer["items"], strict=True):
            [result] = outcome.values()
            if "error" not in result:
                continue
            if result["status"] == 409:
                raise Busy("a newer writer has been at the index")
            meaning = cluster.meaning_of(result["status"], result["error"])
            if result["status"] != 429 or isinstance(meaning, DiskFull):
                raise meaning
            again.append(item)
        return again

    def commit(self) -> None:
        if self._has_written:
            with cluster.guarded():
                shards = self._client.indices.refresh(index=self._alias)["_shards"]
            if shards["failed"]:
                raise Unreachable("Some of its shards are missing.")
            self._has_written = False
        self._check_the_lock()

    def _check_the_lock(self) -> None:
        if not self._has_the_lock():
            raise Busy("the lock was lost")

    def finish(self) -> None:
        """The cluster tidies by itself."""
