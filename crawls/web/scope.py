"""Which URLs belong to a site."""

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from crawls.web import ids, urls

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList


class Scope:
    """The folders, hosts or registered domains of some start URLs. Of a folder, it is always just that folder."""

    def __init__(self, kind: str, roots: Iterable[str]) -> None:
        self._kind = kind
        # By server, or by registered domain.
        self._folders: dict[str, set[str]] = {}
        for root in map(ids.root, roots):
            folders = self._folders.setdefault(self._server_or_domain(root), set())
            if urls.is_in_folder(root):
                folders.add(_path(root).rstrip("/") + "/")
            else:
                folders.add(_folder(root) if kind == "folder" else "/")

    def __contains__(self, url: str) -> bool:
        folders = self._folders.get(self._server_or_domain(url))
        if not folders:
            return False
        # The added slash lets /docs into /docs/, where it usually redirects.
        return "/" in folders or (_path(url) + "/").startswith(tuple(folders))

    def has_host(self, url: str) -> bool:
        return self._server_or_domain(url) in self._folders

    def _server_or_domain(self, url: str) -> str:
        if urls.is_in_folder(url):
            return urls.origin_of(url)
        server = urls.server_of(url)
        if self._kind != "domain":
            return server
        name, _port = urls.host_and_port(url)
        is_ip_address = name.startswith("[") or name[-1].isdigit()
        if is_ip_address:
            return server
        return _suffixes().privatesuffix(name) or server


def _path(url: str) -> str:
    return urls.target_of(urls.canonical(urls.archive_of(url))).partition("?")[0]


def _folder(url: str) -> str:
    return _path(url).rpartition("/")[0] + "/"


@cache
def _suffixes() -> "PublicSuffixList":
    # Loading the list takes a tenth of a second, and most crawls never need it.
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
