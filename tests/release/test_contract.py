"""Flags, routes, JSON keys, tasks and settings may be added to the release's, but none may go or become required."""

import pytest

from tests.release import contract
from tests.release.released import FOLDER


@pytest.mark.usefixtures("released")
def test_the_released_contract_holds(product):
    promised = contract.from_text((FOLDER / "contract.txt").read_text(encoding="utf-8"))
    found = list(contract.breaches(promised, contract.observe(product)))
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("current", "breaches"),
    [
        ("POST: body body.a requires:body.a body.b body.c\nGET:", []),
        ("POST: body body.a body.b", []),
        ("POST: body body.a body.b body.c body.c.d requires:body.c.d", []),
        ("GET:", ["POST is gone"]),
        ("POST: body body.a", ["POST has lost body.b"]),
        ("POST: body body.a body.b requires:body.b", ["POST now requires:body.b"]),
        ("POST: body body.a body.b c requires:c", ["POST now requires:c"]),
    ],
)
def test_only_losses_and_new_demands_are_breaches(current, breaches):
    promised = contract.from_text("POST: body body.a requires:body.a body.b")
    assert list(contract.breaches(promised, contract.from_text(current))) == breaches
