"""Reading the files inside an archive. Each has a job of its own in a child, so that one bad file costs no other."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from crawls.web import file_types, links, names, read_step, urls
from crawls.web.links import LinkPolicy
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.read import extract
from crawls.web.sandbox.pool import Limits
from crawls.web.types import Member, Packed, Reading, Source
from crawls.web.why import Why

MOST_NESTING = 3
# For all of an archive's files together.
_TIMES_A_DOCUMENTS_SECONDS = 60
_MB = 1024 * 1024
_UNPACKED_AT_ONCE = 20 * _MB


@dataclass(frozen=True)
class ArchiveLimits:
    """The first two are for all of an archive's documents together, those in inner archives too."""

    files: int
    megabytes: float
    # For one document.
    document_megabytes: float
    reading: Limits


def with_members(reading: Reading, source: Source, policy: LinkPolicy, limits: ArchiveLimits) -> Reading:
    """An archive's reading, with those of its files. Raises NoPage if it is past a limit."""
    members = list(_Unpacker(policy, limits).members(source, reading.packed, nesting=1))
    return replace(reading, packed=[], members=members)


def of_member(url: str, archive: Reading, source: Source, policy: LinkPolicy, limits: ArchiveLimits) -> Reading:
    """For a visit to one file, as when it is tried again. `source` is its archive. Raises NoPage."""
    path = urls.member_of(url) + "/"
    holders = [each for each in archive.packed if path.startswith(each.path + "/")]
    members = _Unpacker(policy, limits).members(source, holders, nesting=1)
    readings = (member.reading for member in members if urls.member_of(member.url) + "/" == path)
    return next(readings, Reading(Outcome.GONE, Why.NOT_IN_ARCHIVE()))


class _Unpacker:
    def __init__(self, policy: LinkPolicy, limits: ArchiveLimits) -> None:
        self._policy = policy
        self._limits = limits
        self._files = self._bytes = self._others = 0
        self._deadline = time.monotonic() + _TIMES_A_DOCUMENTS_SECONDS * limits.reading.seconds

    def members(self, archive: Source, packed: Sequence[Packed], nesting: int) -> Iterator[Member]:
        readable = [each for each in packed if _is_readable_kind(each.path)]
        self._count(readable)
        # Its own text names the rest of these. A program's archive can have thousands.
        others = [each for each in packed if not _is_readable_kind(each.path)][: self._limits.files - self._others]
        self._others += len(others)
        for each in others:
            yield Member(urls.in_archive_at(archive.url, each.path), Reading(Outcome.NOT_A_PAGE, Why.UNKNOWN_FORMAT()))
        wanted = []
        for each in readable:
            url = urls.in_archive_at(archive.url, each.path)
            if refusal := self._refusal(each) or self._exclusion(url):
                yield Member(url[: self._policy.max_url_length], refusal)
            else:
                wanted.append(each)
        for group in _groups(wanted):
            for each, body in zip(group, self._limits.reading.run(_unpack, archive.body, group), strict=True):
                url = urls.in_archive_at(archive.url, each.path)
                if isinstance(body, NoPage):
                    yield Member(url, Reading(body.outcome, body.reason))
                else:
                    source = Source(url, body, file_types.content_type_of(each.path), recipe=archive.recipe)
                    yield from self._read(source, nesting)

    def _count(self, packed: Sequence[Packed]) -> None:
        """By what the archive's list says, and so before anything is unpacked."""
        self._files += len(packed)
        self._bytes += sum(each.size for each in packed if not self._refusal(each))
        if self._files > self._limits.files:
            raise NoPage(Outcome.TOO_LARGE, Why.TOO_MANY_MEMBERS(limit=self._limits.files))
        if self._bytes > self._limits.megabytes * _MB:
            raise NoPage(Outcome.TOO_LARGE, Why.UNPACKS_TOO_LARGE(megabytes=self._limits.megabytes))

    def _refusal(self, packed: Packed) -> Reading | None:
        most = self._limits.document_megabytes
        if packed.is_encrypted:
            return Reading(Outcome.UNREADABLE, Why.ENCRYPTED())
        if packed.size > most * _MB:
            return Reading(Outcome.TOO_LARGE, Why.BODY_TOO_LARGE(megabytes=most, flag="--max-document-size"))
        return None

    def _exclusion(self, url: str) -> Reading | None:
        """The archive was allowed, so only --deny counts."""
        if len(url) > self._policy.max_url_length:
            return Reading(Outcome.TOO_LARGE, Why.URL_TOO_LONG(length=len(url), limit=self._policy.max_url_length))
        reason = self._limits.reading.run(links.exclusion, url, (), self._policy.deny) if self._policy.deny else ""
        return Reading(Outcome.EXCLUDED, reason) if reason else None

    def _read(self, source: Source, nesting: int) -> Iterator[Member]:
        if time.monotonic() > self._deadline:
            yield Member(
                source.url, Reading(Outcome.TOO_COMPLEX, Why.ARCHIVE_OVER_TIME(times=_TIMES_A_DOCUMENTS_SECONDS))
            )
            return
        try:
            reading = self._limits.reading.run(_read_file, source, self._policy)
        except NoPage as failure:
            reading = Reading(failure.outcome, failure.reason)
        if not reading.packed:
            yield Member(source.url, reading)
        elif nesting < MOST_NESTING:
            yield from self.members(source, reading.packed, nesting + 1)
        else:
            yield Member(source.url, Reading(Outcome.UNREADABLE, Why.NESTED_TOO_DEEP(limit=MOST_NESTING)))


def _is_readable_kind(path: str) -> bool:
    content_type = file_types.content_type_of(path)
    return not names.extension_of(path) or content_type == "text/html" or bool(file_types.claimed(content_type, path))


def _groups(wanted: Sequence[Packed]) -> Iterator[list[Packed]]:
    group: list[Packed] = []
    size = 0
    for each in wanted:
        if group and size + each.size > _UNPACKED_AT_ONCE:
            yield group
            group, size = [], 0
        group.append(each)
        size += each.size
    if group:
        yield group


def _unpack(body: bytes, wanted: Sequence[Packed]) -> list[bytes | NoPage]:
    # Imported here, so that only a child loads the readers.
    from crawls.web.formats import archives

    return archives.unpack(body, wanted)


def _read_file(source: Source, policy: LinkPolicy) -> Reading:
    return read_step.without_links(extract.read(source, policy))
