"""The back-end interface, done with OpenSearch."""

import logging
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from hashlib import sha256
from typing import TypeVar
from urllib.parse import urlsplit

from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from opensearchpy import AuthorizationException

from search.backends import homes
from search.backends.base import Busy, Damaged, IndexNames, Unreachable, Writer
from search.backends.opensearch import cluster, documents, locks, outages
from search.backends.opensearch.snapshot import ClusterSnapshot
from search.backends.opensearch.writing import ClusterWriter
from search.backends.plans import fields
from search.backends.plans.backend import PlanningBackend
from search.backends.plans.snapshot import Snapshot
from search.models import IndexState
from search.query import cost

log = logging.getLogger(__name__)

T = TypeVar("T")

# A long question has several thousand, and a cluster takes 1,024 unless it is told otherwise.
LEAST_CLAUSES = 8192
_CLAUSES = "indices.query.bool.max_clause_count"
# An index's name has its format, its number of shards, and the mark of its database.
_NAME = re.compile(r"v(\d+)-(\d+)-([0-9a-f]{8})[0-9a-f]{8}")
_MONITORS_SECONDS = 3

_has_the_lock: ContextVar[Callable[[], bool]] = ContextVar("has_the_lock", default=lambda: True)


class OpenSearchBackend(PlanningBackend):
    def __init__(self, url: str, shards: int, ca_file: str = "") -> None:
        self._client = cluster.client(url, ca_file)
        self._prefix = urlsplit(url).path.strip("/")
        self._shards = shards
        # Without the host, since each server may name another node.
        self._home = homes.CLUSTER + sha256(self._prefix.encode()).hexdigest()[:24]

    def _index(self, name: str) -> str:
        return f"{self._prefix}-{name}"

    def ask(self, question: Callable[[Snapshot], T], nothing: T) -> tuple[T, bool]:
        # The index may just have been swapped for a newer one.
        for _try in range(2):
            live, building = self.names()
            try:
                snapshot = ClusterSnapshot(self._client, self._index(live or building), _shards_of(live or building))
                with outages.watched(self._client), cluster.guarded(), cost.limited(cost.MOST_SECONDS):
                    return question(snapshot), bool(live)
            except Damaged:
                continue
        return nothing, False

    def claim(self) -> None:
        if IndexState.read().home not in ("", self._home):
            # A mistyped address must not cost the index that works.
            self._indexes()
        homes.claim(self._home)

    def names(self) -> IndexNames:
        state = homes.state(self._home)
        return IndexNames(state.live, state.building)

    @contextmanager
    def lock(self, job: str, wait_seconds: float = 0) -> Iterator[None]:
        with locks.held(job, wait_seconds) as is_held:
            token = _has_the_lock.set(is_held)
            try:
                yield
            finally:
                _has_the_lock.reset(token)

    def create(self) -> str:
        name = f"v{fields.FORMAT}-{self._shards}-{_mark_of_the_database()}{secrets.token_hex(4)}"
        body = documents.definition(self._shards)
        body["aliases"] = {self._index(f"{name}-write"): {}}
        with cluster.guarded():
            self._allow_long_queries()
            self._client.indices.create(index=self._index(name), body=body)
        return name

    def _allow_long_queries(self) -> None:
        try:
            found = self._client.cluster.get_settings(include_defaults=True, flat_settings=True)
            now = (found["defaults"] | found["persistent"] | found["transient"]).get(_CLAUSES, 0)
            if int(now) < LEAST_CLAUSES:
                self._client.cluster.put_settings(body={"persistent": {_CLAUSES: LEAST_CLAUSES}})
        except AuthorizationException:
            log.warning("Set the cluster's %s to %d or more, or long queries will be refused.", _CLAUSES, LEAST_CLAUSES)

    def writer(self, name: str) -> Writer:
        self.verify(name)
        return ClusterWriter(self._client, self._index(f"{name}-write"), _has_the_lock.get())

    def verify(self, name: str) -> None:
        """The cluster checks its own files."""
        _shards_of(name)
        with cluster.guarded():
            # A node that is starting says so to a search. To most other requests it says that it has no such index.
            self._client.search(index=self._index(f"{name}-write"), size=0, allow_partial_search_results=False)

    def is_reachable(self) -> bool:
        try:
            with cluster.guarded():
                index = self._index(IndexState.read().live or "v*")
                self._client.search(
                    index=index, size=0, allow_partial_search_results=False, request_timeout=_MONITORS_SECONDS
                )
        except Unreachable:
            return False
        except Damaged:
            # The indexer will say so, and rebuild it.
            pass
        return True

    def check_room(self) -> None:
        """The cluster refuses a write when it has none."""

    def give_up(self, name: str) -> None:
        if name:
            # If a node that is starting only seemed to lack it, this raises Unreachable.
            with suppress(Damaged):
                self.verify(name)
            damaged_at = timezone.now() if name.startswith(f"v{fields.FORMAT}-") else None
            IndexState.objects.filter(live=name, home=self._home).update(live="", damaged_at=damaged_at)

    def remove_all_but(self, name: str) -> None:
        """The same request gives the kept one the plain name as its alias."""
        actions = [
            {"add": {"index": index, "alias": self._prefix}}
            if index == self._index(name)
            else {"remove_index": {"index": index}}
            for index in self._indexes()
        ]
        # After listing them, so that the list cannot have an index that the lock's next holder made.
        if not _has_the_lock.get()():
            raise Busy("the lock was lost")
        if actions:
            with cluster.guarded():
                self._client.indices.update_aliases(body={"actions": actions})

    def _indexes(self) -> list[str]:
        with cluster.guarded():
            listed = self._client.indices.get_alias(index=self._index("v*"))
        # Another installation's names may begin alike, or be the same by mistake.
        names = {index: _NAME.fullmatch(index.removeprefix(self._index(""))) for index in listed}
        mark = _mark_of_the_database()
        return [index for index, parts in names.items() if parts and parts[3] == mark]


def _mark_of_the_database() -> str:
    """From the moment at which it was made. Its address would not do, since each server may give another."""
    made_at = MigrationRecorder.Migration.objects.earliest("pk").applied
    return sha256(made_at.isoformat().encode()).hexdigest()[:8]


def _shards_of(name: str) -> int:
    """Raises Damaged unless it names an index in today's format."""
    parts = _NAME.fullmatch(name)
    if not parts or int(parts[1]) != fields.FORMAT:
        raise Damaged("it is in another format" if name else "there is none")
    return int(parts[2])
