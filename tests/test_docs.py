"""The manual and the package's lists cannot drift from the product."""

import re
import shlex
import tomllib

import pytest
from django.core.management import get_commands, load_command_class
from packaging.requirements import Requirement

from tests.support.product import ROOT, Product
from tests.support.server import page
from tests.support.shop import SITE_FILE, shop
from webcrawl.cli import usage

PAGES = [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]
MANUAL = "\n".join(path.read_text() for path in PAGES)
OWN = {name: app for name, app in get_commands().items() if app in ("webcrawl", "crawls", "search")}


def parser(name):
    return load_command_class(OWN[name], name).create_parser("webcrawl", name)


def test_every_setting_command_and_flag_is_in_the_manual():
    source = "".join((ROOT / "webcrawl" / name).read_text() for name in ("settings.py", "environment.py"))
    djangos = set(load_command_class("django.core", "diffsettings").create_parser("", "")._option_string_actions)
    flags = {flag for name in OWN for flag in parser(name)._option_string_actions} - djangos
    wanted = {*re.findall(r"WEBCRAWL_[A-Z_]+", source), *flags, *(f"./run {name}" for name in OWN)}
    assert sorted(word for word in wanted if not re.search(rf"{re.escape(word)}(?![\w-])", MANUAL)) == []
    assert usage.EXAMPLES.keys() == OWN.keys()


def test_every_command_that_is_shown_has_valid_arguments():
    lines = re.findall(r"^(?:\./run|webcrawl) (\w+) ?([^#>\n]*)", MANUAL, re.M)
    shown = [*lines, *((name, words) for name, (_, words) in usage.EXAMPLES.items())]
    assert all(name in get_commands() for name, _ in shown)
    assert len([parser(name).parse_args(shlex.split(words)) for name, words in shown if name in OWN]) > 20


def test_the_readmes_commands_work(product, serve):
    site = serve({"/": page("图书馆 opening hours")})
    block = next(
        each for each in re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.S) if "crawl " in each
    )
    lines = block.replace("example.com", site.origin).splitlines()
    said = [product.run(*shlex.split(line.partition(">")[0])[1:]).stdout for line in lines]
    assert all(
        word in each for word, each in zip(("Finished", site.url, "can be found", "puredata"), said, strict=True)
    )


def test_the_way_to_another_database_keeps_pages_and_records(product, serve, tmp_path_factory):
    old, site = Product(tmp_path_factory.mktemp("old")), serve({"*": shop})
    old.folder = product.folder
    (product.folder / "books.toml").write_text(SITE_FILE.replace("ORIGIN", site.origin))
    old.run("crawl", "--config", "books.toml")
    dump, *load = map(shlex.split, re.findall(r"^\./run (.*)", MANUAL.partition("## From SQLite")[2], re.M)[:3])
    old.run(*dump)
    for words in load:
        product.run(*words)
    assert product.search("book")["total"] == old.search("book")["total"] > 0
    assert product.run("export", "--records").stdout == old.run("export", "--records").stdout != ""


def test_the_manuals_site_file_is_the_one_that_is_tested():
    assert SITE_FILE.replace("ORIGIN", "http://127.0.0.1:8001") in MANUAL


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
        target = path.parent / file if file else path
        assert target.exists(), file
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
        assert anchor in [heading.lower().replace(" ", "-") for heading in headings], anchor


def test_requirements_pin_exactly_what_the_package_depends_on():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    ranges = map(Requirement, project["dependencies"] + project["optional-dependencies"]["mysql"])
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", (ROOT / "requirements.txt").read_text(), re.M))
    assert {each.name: pins.get(each.name, "0") in each.specifier for each in ranges} == dict.fromkeys(pins, True)
