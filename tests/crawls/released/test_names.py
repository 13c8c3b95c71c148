"""Version 1's import paths, in every way that a program can use one. tests/release checks that none is missing."""

import importlib
import pickle
import pkgutil
import re
import subprocess
import sys

import pytest

from crawls.models import Site
from crawls.options import Options
from crawls.released.names import MOVED
from tests.release.released import FOLDER
from tests.support.product import ROOT
from tests.support.server import page

MODULES = {old: new for old, new in MOVED.items() if ":" not in old}


def in_a_fresh_python(code):
    return subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)


def test_an_old_path_is_the_new_module_and_no_copy_of_it():
    for old, new in MODULES.items():
        module = importlib.import_module(old)
        assert module is importlib.import_module(new)
        assert module.__name__ == module.__spec__.name == new


def test_an_old_name_is_the_new_object():
    for old, new in MOVED.items():
        if ":" in old and not old.endswith("*"):
            assert pkgutil.resolve_name(old) is pkgutil.resolve_name(new), old


def test_the_table_has_only_released_paths_and_hides_no_file():
    released = {line for line in (FOLDER / "python_interface.txt").read_text().splitlines() if line[0] != " "}
    assert {old.partition(":")[0] for old in MOVED} <= released
    files = [ROOT / f"{old.replace('.', '/')}{ending}" for old in MODULES for ending in (".py", "/__init__.py")]
    assert [file for file in files if file.exists()] == []


@pytest.mark.parametrize(
    "code",
    [
        "import crawls.web.fetch; found = crawls.web.fetch.USER_AGENT",
        "from crawls.web import fetch; found = fetch.USER_AGENT",
        "from crawls.web.fetch import USER_AGENT as found",
        "from crawls.web.fetch import *; found = Client().user_agent",
        "from search.syntax import parse; from crawls.web.fetch import USER_AGENT as found",
        "from webcrawl.cli import main; from crawls.web.fetch import USER_AGENT as found",
    ],
)
def test_an_old_path_works_as_a_programs_first_import(code):
    done = in_a_fresh_python(f"{code}; print(found)")
    assert "Webcrawl/" in done.stdout, done.stderr


def test_a_star_import_gives_every_released_name():
    imported = {}
    for line in (FOLDER / "python_interface.txt").read_text().splitlines():
        if not line.startswith(" "):
            module, imported = line, {}
            if module in MOVED or any(old.startswith(f"{module}:") for old in MOVED):
                exec(f"from {module} import *", imported)
        elif imported:
            assert re.match(r" *(\w+)", line)[1] in imported, (module, line)


def test_a_name_that_never_was_is_still_an_error():
    with pytest.raises(ImportError):
        from crawls.web.fetch import nothing
    with pytest.raises(ImportError):
        from crawls.sites import nothing  # noqa: F401
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("crawls.web.nothing")


def test_what_version_1_pickled_still_loads():
    from crawls.web.net.messages import Request

    assert pickle.loads(b"ccrawls.web.fetch\nRequest\n.") is Request


def test_an_old_path_runs_as_a_program(product):
    beat = product.start("beat", program=("-m", "webcrawl.roles"))
    # It runs until its standard input closes, and then ends itself.
    beat.communicate("", timeout=60)
    assert "No module" not in beat.errors.read_text()
    assert beat.returncode in (0, -15)


def test_a_script_fetches_and_reads_as_in_version_1(serve):
    from crawls.engine.reading import Reader
    from crawls.web.children import Limits
    from crawls.web.readings import Source

    from crawls.web import harvest, rules, traps

    site = serve({"/": page("tea", "/next", title="Menu")})
    saved = ({"record": "dish", "fields": [{"name": "name", "css": "p::text"}]},)
    trail = {"rule": 0, "carried": {"shop": ["North", 1]}}
    reader = Reader(Site(start_urls=[site.url], private_servers=[site.origin[7:]]), Options(rules=saved))
    response = reader.fetch(site.url, trail, True)
    reading = reader.read(site.url, trail, True, response)
    reader.close()
    assert reading.records[0].values == {"shop": "North", "name": "tea"}
    in_a_child = Limits().run(harvest.read, Source(site.url, response.body), reader.policy, rules.load(saved), trail)
    assert in_a_child.records == reading.records

    inherited, cut = traps.Step("http://a.test/1", {"skeleton": 5, "digest": 6, "spent": 0}, 5, 6).to("http://a.test/2")
    assert (inherited["spent"], cut) == (100, "")
