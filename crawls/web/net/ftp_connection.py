"""One connection to an FTP server, under the address check and the deadline of its thread's attempt."""

import ftplib
import io
import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

from crawls.web import urls
from crawls.web.net import connection, tls
from crawls.web.net.messages import MB, Client
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

# Here TLS begins at once. On any other port, the client asks for it.
_IMPLICIT_TLS_PORT = 990
_DATA_PORT, _FIRST_FREE_PORT = 20, 1024
_MOST_LISTING_BYTES = 50 * MB
_LISTED_FOLDER = re.compile(rb"(?:d(?:\S+ +){8}|\S+ +\S+ +<DIR> +)(.+)")


class SignInRefused(Exception):
    pass


class FtpConnection:
    """Names go in and out as bytes. Its methods raise NoPage, OSError, EOFError and ftplib's errors."""

    def __init__(self, client: Client, url: str) -> None:
        self._client = client
        self._url = url
        self._name = urls.host_and_port(url)[0].strip("[]")
        self._uses_tls = url.startswith("ftps:")
        # Latin-1 passes every byte through.
        self._ftp = ftplib.FTP(encoding="latin-1")
        self._home = b""
        self._lists_facts = True
        self.is_closed = False
        self._use(connection.connect(connection.current.attempt))

    def close(self) -> None:
        self.is_closed = True
        self._ftp.close()

    def sign_in(self) -> None:
        """Raises SignInRefused too."""
        is_implicit = self._uses_tls and urls.host_and_port(self._url)[1] == _IMPLICIT_TLS_PORT
        if is_implicit:
            self._use(self._secured(self._socket))
        self._ftp.getresp()
        if self._uses_tls and not is_implicit:
            try:
                self._ftp.voidcmd("AUTH TLS")
            except ftplib.error_perm:
                raise NoPage(Outcome.TLS, Why.FTP_WITHOUT_TLS()) from None
            self._use(self._secured(self._socket))
        user, _colon, password = self._client.auth.encode().decode("latin-1").partition(":")
        try:
            self._ftp.login(user, password)
        except ftplib.error_perm as error:
            raise SignInRefused(str(error)) from None
        for command in ("PBSZ 0", "PROT P") if self._uses_tls else ():
            self._ftp.voidcmd(command)
        with suppress(ftplib.error_perm, ftplib.error_temp):
            # Without it, a server on Windows gives a ? for each character that GBK lacks.
            self._ftp.sendcmd("OPTS UTF8 ON")
        self._ftp.voidcmd("TYPE I")
        # As in RFC 1738, a URL's path starts at the folder that the user is given.
        self._home = self._ftp.pwd().encode("latin-1").rstrip(b"/")

    def ping(self) -> None:
        self._ftp.voidcmd("NOOP")

    def enter(self, steps: list[bytes]) -> bool:
        """False if it is no folder that may be entered."""
        return self._fact("CWD", steps) is not None

    def size_and_time(self, steps: list[bytes]) -> tuple[int | None, str]:
        """As far as the server tells."""
        size = self._fact("SIZE", steps) or ""
        return int(size) if size.isdecimal() else None, self._fact("MDTM", steps) or ""

    def entries(self) -> list[tuple[bytes, bool]]:
        """The names in the folder that was entered last, each with whether it is known to be a folder."""
        if self._lists_facts:
            try:
                rows = [line.partition(b" ") for line in self._lines("MLSD")]
            except ftplib.error_perm as error:
                if str(error).startswith("550"):
                    raise
                self._lists_facts = False
            else:
                kinds = ((name, b";" + facts.lower()) for facts, _space, name in rows)
                own = [
                    (name, facts) for name, facts in kinds if b"type=cdir" not in facts and b"type=pdir" not in facts
                ]
                return _plain([(name, b";type=dir;" in facts) for name, facts in own])
        try:
            listed = [name.removeprefix(b"./").rstrip(b"/") for name in self._lines("NLST")]
        except (ftplib.error_perm, ftplib.error_temp) as error:
            # Some servers answer so for an empty folder.
            if "no files" not in str(error).lower():
                raise
            return []
        folders = self._folders()
        return _plain([(name, name in folders) for name in listed])

    def _folders(self) -> set[bytes]:
        """LIST has no standard form, so it only tells which of NLST's names are folders, on Unix and on Windows."""
        try:
            return {found[1] for line in self._lines("LIST") if (found := _LISTED_FOLDER.match(line))}
        except ftplib.error_perm:
            return set()

    @contextmanager
    def download(self, steps: list[bytes]) -> Iterator[Iterator[bytes]]:
        with self._transfer(f"RETR {self._path(steps)}") as data:
            yield iter(partial(data.read, MB // 4), b"")

    def _lines(self, command: str) -> list[bytes]:
        with self._transfer(command) as data:
            listed = data.read(_MOST_LISTING_BYTES + 1)
            if len(listed) > _MOST_LISTING_BYTES:
                raise NoPage(Outcome.TOO_LARGE, Why.OVER_LIBRARY_LIMIT(limit=f"{_MOST_LISTING_BYTES // MB} MB"))
        return listed.splitlines()

    @contextmanager
    def _transfer(self, command: str) -> Iterator[io.BufferedReader]:
        data = self._data_socket()
        try:
            answer = self._ftp.sendcmd(command)
            try:
                data = self._secured(data) if self._uses_tls else data
                with closing(connection.reader_of(data)) as reader:
                    yield reader
                if isinstance(data, ssl.SSLSocket):
                    with suppress(OSError, ValueError):
                        data.unwrap()
            except BaseException:
                # Servers differ in what they answer to a transfer that was broken off.
                self.close()
                raise
        finally:
            data.close()
        if answer.startswith("1"):
            # Only this says that the file came whole.
            self._ftp.voidresp()

    def _data_socket(self) -> socket.socket:
        """It goes to the address that was checked for the first connection, whichever one the server names."""
        _named_address, port = self._ftp.makepasv()
        if port < _FIRST_FREE_PORT and port != _DATA_PORT or port > 65535:
            raise NoPage(Outcome.CONNECTION, Why.FTP_DATA_PORT(port=port))
        address = self._socket.getpeername()[0]
        return socket.create_connection((address, port), connection.current.attempt.time_left())

    def _fact(self, command: str, steps: list[bytes]) -> str | None:
        try:
            return self._ftp.sendcmd(f"{command} {self._path(steps)}")[4:].strip()
        except ftplib.error_perm:
            return None

    def _path(self, steps: list[bytes]) -> str:
        return (self._home + b"/" + b"/".join(steps)).decode("latin-1")

    def _secured(self, plain: socket.socket) -> ssl.SSLSocket:
        client = self._client
        context = tls.context(client.ca_pem, client.insecure, client.old_tls)
        plain.settimeout(connection.current.attempt.time_left())
        # Many servers accept a data connection only with the first connection's session.
        return context.wrap_socket(plain, server_hostname=self._name, session=getattr(self._socket, "session", None))

    def _use(self, sock: socket.socket) -> None:
        if self._ftp.file:
            self._ftp.file.close()
        self._socket = self._ftp.sock = sock
        self._ftp.af = sock.family
        self._ftp.file = io.TextIOWrapper(connection.reader_of(sock), "latin-1")


def _plain(entries: list[tuple[bytes, bool]]) -> list[tuple[bytes, bool]]:
    return [(name, is_folder) for name, is_folder in entries if name not in (b"", b".", b"..") and b"/" not in name]
