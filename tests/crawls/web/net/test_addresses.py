"""The classifier alone: nothing here opens a connection."""

import pytest

from crawls.web.net.addresses import Guard, is_public


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 10.1.2.3 100.64.0.1 169.254.1.1 224.0.0.1 0.0.0.0 ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 "
    "64:ff9b::7f00:1 2002:a00:1::".split(),
)
def test_an_address_that_is_not_on_the_internet_is_private(address):
    assert not is_public(address)
    assert not Guard().permits("a.test", address)


def test_a_start_url_permits_its_own_server_but_never_a_link_local_address():
    guard = Guard(frozenset({"intranet"}))
    assert guard.permits("intranet", "10.0.0.1")
    assert not guard.permits("intranet:8080", "10.0.0.1")
    assert not guard.permits("intranet", "169.254.1.1")
    assert guard.permits("a.test", "93.184.216.34")
