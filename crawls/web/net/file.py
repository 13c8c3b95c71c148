"""Files and folders on this machine.

Below a start URL, each step of a path is opened from the folder before it, and never through a symbolic link.
So nothing leads out, even if someone swaps a folder for a link while it is being crawled.
"""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from crawls.web.net import folders
from crawls.web.net.body import BodyLimits
from crawls.web.net.folders import Place
from crawls.web.net.messages import MB, Client, Request, Response
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

# Opening a pipe would otherwise wait for a writer.
_READING = os.O_RDONLY | os.O_NONBLOCK | os.O_CLOEXEC


class FileTransport:
    def __init__(self, client: Client) -> None:
        self._client = client

    def close(self) -> None:
        """It keeps nothing open."""

    def send(self, request: Request, limits: BodyLimits, on_sent: Callable[[], None]) -> Response:
        url = request.url
        place = folders.place_of(url, self._client.folders)
        known_stamp, _at, known_device = request.headers.get("If-None-Match", "").partition("@")
        on_sent()
        with _explained(), self._opened(place, known_device) as descriptor:
            about = os.fstat(descriptor)
            if stat.S_ISDIR(about.st_mode):
                with os.scandir(descriptor) as entries:
                    listed = [(os.fsencode(each.name), each.is_dir(follow_symlinks=False)) for each in entries]
                return folders.listing(url, place, listed)
            stamp = f"{about.st_size}-{about.st_mtime_ns}"
            # The device is not compared, since a share can get another number each time that it is mounted.
            if stamp == known_stamp:
                return folders.unchanged(url)
            chunks = iter(partial(os.read, descriptor, MB // 4), b"")
            return folders.file(url, f"{stamp}@{about.st_dev}", about.st_size, chunks, limits)

    def open_file(self, url: str) -> BinaryIO:
        """For a download, under the same rules as a crawl. Raises NoPage."""
        with _explained(), self._opened(folders.place_of(url, self._client.folders)) as descriptor:
            if stat.S_ISDIR(os.fstat(descriptor).st_mode):
                raise NoPage(Outcome.GONE, Why.NO_SUCH_FILE())
            return os.fdopen(os.dup(descriptor), "rb")

    @contextmanager
    def _opened(self, place: Place, known_device: str = "") -> Iterator[int]:
        # The start URL itself may be a link, since a superuser chose it.
        root = os.path.realpath(b"/" + b"/".join(place.root))
        data_folder = self._client.data_folder
        if data_folder and Path(os.fsdecode(root)).is_relative_to(os.path.realpath(data_folder)):
            raise NoPage(Outcome.EXCLUDED, Why.IN_DATA_FOLDER())
        try:
            descriptor = self._open_step(root, None)
        except (FileNotFoundError, NotADirectoryError):
            raise folders.unavailable(Why.FOLDER_MISSING(folder=place.folder_name().removesuffix("/"))) from None
        try:
            for number, step in enumerate(place.below):
                try:
                    inner = self._open_step(step, descriptor)
                except (FileNotFoundError, NotADirectoryError):
                    raise _missing(place, number, descriptor, known_device) from None
                os.close(descriptor)
                descriptor = inner
            yield descriptor
        finally:
            os.close(descriptor)

    def _open_step(self, name: bytes, folder: int | None) -> int:
        # Merely opening a device can set it off, so it is looked at first.
        self._check(os.stat(name, dir_fd=folder, follow_symlinks=False))
        descriptor = os.open(name, _READING | os.O_NOFOLLOW, dir_fd=folder)
        try:
            self._check(os.fstat(descriptor))
        except NoPage:
            os.close(descriptor)
            raise
        return descriptor

    def _check(self, about: os.stat_result) -> None:
        if stat.S_ISREG(about.st_mode):
            return
        if not stat.S_ISDIR(about.st_mode):
            raise NoPage(Outcome.EXCLUDED, Why.IS_A_LINK())
        with suppress(FileNotFoundError):
            if os.path.samestat(about, os.stat(self._client.data_folder)):
                raise NoPage(Outcome.EXCLUDED, Why.IN_DATA_FOLDER())


def only_device(etag: str) -> str:
    """An ETag that no file matches, but which still tells a share that is not mounted from a file that has gone."""
    return "@" + etag.partition("@")[2]


def _missing(place: Place, steps: int, folder: int, known_device: str) -> NoPage:
    """A share that is not mounted leaves an empty folder behind, on another device than its files were on."""
    about = os.fstat(folder)
    may_be_a_mount_point = steps == 0 or known_device not in ("", str(about.st_dev))
    if may_be_a_mount_point and stat.S_ISDIR(about.st_mode):
        with os.scandir(folder) as entries:
            if next(entries, None) is None:
                return folders.unavailable(Why.FOLDER_EMPTY(folder=place.folder_name(steps)))
    return NoPage(Outcome.GONE, Why.NO_SUCH_FILE())


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise folders.unavailable(Why.NOT_PERMITTED()) from None
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise NoPage(Outcome.EXCLUDED, Why.IS_A_LINK()) from None
        raise folders.unavailable(Why.DISK_FAILED(detail=error.strerror or str(error))) from None
