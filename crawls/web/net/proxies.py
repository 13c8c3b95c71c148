"""Choosing the proxy for a request."""

import time
from collections.abc import Sequence
from urllib.request import getproxies_environment

from crawls.web import urls
from crawls.web.why import Why

REST_SECONDS = 60


class Proxies:
    """A site's own proxies or, if it has none, the one in the usual environment variables."""

    def __init__(self, own: Sequence[str]) -> None:
        self.own = own
        self._environment = getproxies_environment()
        self._failed_at: dict[str, float] = {}

    def routes(self, url: str) -> Sequence[str | None]:
        """The proxies to try, in order, with those that are resting last. None means no proxy."""
        if self.own:
            rested = time.monotonic() - REST_SECONDS
            return sorted(self.own, key=lambda proxy: max(rested, self._failed_at.get(proxy, rested)))
        proxy = self._environment.get(url.partition(":")[0]) or self._environment.get("all")
        if not proxy or _is_exempt(url):
            return [None]
        return [proxy if "://" in proxy else f"http://{proxy}"]

    def rest(self, proxy: str) -> None:
        self._failed_at[proxy] = time.monotonic()


def _is_exempt(url: str) -> bool:
    """Whether `no_proxy` names the URL's host, its domain or its network."""
    # Imported here for start-up time: every command loads the options, which check proxies with this module.
    from requests.utils import should_bypass_proxies

    return should_bypass_proxies(url, no_proxy=None)


def address_of(proxy: str) -> str:
    """The proxy's URL without its password. Raises ValueError if it is not an http or https proxy."""
    url = urls.resolve("http://invalid./", proxy) if proxy.lower().startswith(("http://", "https://")) else None
    if url is None:
        raise ValueError(Why.PROXY_MISWRITTEN())
    return url
