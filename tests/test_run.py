"""`./run` installs an extra when a crawl needs it. A stand-in for pip notes what it is asked for."""

import shutil
import subprocess

import pytest

from crawls.web import extras
from tests.support.product import ROOT

PYTHON = """#!/bin/sh
echo "$WEBCRAWL_INSTALLER $*" >> "$(dirname "$0")/calls"
[ ! -e "$(dirname "$0")/offline" ] || { echo "ERROR: no index" >&2; exit 1; }
"""


@pytest.fixture
def checkout(tmp_path):
    for name in ("run", "requirements.txt", "requirements-render.txt"):
        shutil.copy(ROOT / name, tmp_path)
    programs = tmp_path / ".venv/bin"
    programs.mkdir(parents=True)
    shutil.copy(ROOT / "requirements.txt", tmp_path / ".venv/installed-requirements.txt")
    (programs / "pip").touch()
    (programs / "python").write_text(PYTHON)
    (programs / "python").chmod(0o755)
    return tmp_path


def calls(checkout):
    return (checkout / ".venv/bin/calls").read_text().splitlines()


def test_a_flag_installs_its_extra_once_and_the_product_learns_how_to_ask_for_one(checkout):
    for flags in ([], ["--render-when-needed"], ["--render"]):
        subprocess.run([checkout / "run", "crawl", "a.test", *flags], check=True)
    assert ["playwright==" in call for call in calls(checkout)] == [False, True, False, False]
    assert calls(checkout)[0].startswith(str(checkout / "run"))


def test_the_product_asks_for_a_missing_extra_and_says_why_it_did_not_come(checkout, monkeypatch):
    assert not extras.is_at_hand("no_such_module")
    monkeypatch.setenv("WEBCRAWL_INSTALLER", str(checkout / "run"))
    assert extras.is_at_hand("no_such_module")
    (checkout / ".venv/bin/offline").touch()
    with pytest.raises(ValueError, match="could not be installed: ERROR: no index"):
        extras.install("render", module="no_such_module")
    (checkout / ".venv/bin/offline").unlink()
    extras.install("render", module="no_such_module")
    assert ["playwright==" in call for call in calls(checkout)] == [True, True]


def test_the_tests_run_with_the_playwright_that_users_get():
    [pin] = [line for line in (ROOT / "requirements-render.txt").read_text().splitlines() if "==" in line]
    assert pin in (ROOT / "requirements-dev.txt").read_text().splitlines()
