"""Which network addresses a crawl may connect to."""

import socket
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from crawls.web import urls
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

Address = IPv4Address | IPv6Address

_HOLD_IPV4 = (ip_network("64:ff9b::/96"), ip_network("::ffff:0:0/96"), ip_network("::ffff:0:0:0/96"))


def _unwrapped(text: str) -> Address:
    """The IPv4 address inside a mapped, NAT64 or 6to4 address: that is where the packets end up."""
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if any(address in network for network in _HOLD_IPV4):
            return IPv4Address(int(address) & 0xFFFFFFFF)
        return address.sixtofour or address
    return address


def is_public(text: str) -> bool:
    address = _unwrapped(text)
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or address.is_reserved or site_local)


def look_up(url: str) -> list[str]:
    """The addresses of the URL's host; none if it does not resolve."""
    name, port = urls.host_and_port(url)
    try:
        found = socket.getaddrinfo(name.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def is_private_host(url: str) -> bool:
    return any(not is_public(address) for address in look_up(url))


@dataclass(frozen=True)
class Guard:
    """Public addresses, the operator's networks, and the private servers that one site was given on purpose."""

    servers: frozenset[str] = frozenset()
    networks: tuple[IPv4Network | IPv6Network, ...] = ()

    def permits(self, server: str, text: str) -> bool:
        address = _unwrapped(text)
        if is_public(text) or any(address in network for network in self.networks):
            return True
        return server in self.servers and not (address.is_link_local or address.is_multicast)

    def check(self, url: str, addresses: list[str]) -> list[str]:
        """Those of the URL's addresses that may be connected to. Raises NoPage if it has only others."""
        server = urls.server_of(url)
        permitted = [address for address in addresses if self.permits(server, address)]
        if addresses and not permitted:
            raise NoPage(Outcome.PRIVATE_ADDRESS, Why.PRIVATE_ADDRESS(server=server))
        return permitted
