"""The manual and the package's lists cannot drift from the product."""

import re
import shlex
import subprocess
import sys
import tomllib
from urllib.parse import urlsplit

import pytest
from django.core.management import get_commands, load_command_class
from packaging.requirements import Requirement

from tests.support.product import ROOT, Product
from tests.support.server import Reply, page
from tests.support.shop import SITE_FILE, shop
from tests.support.waiting import eventually
from webcrawl.cli import usage

PAGES = [*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md")]
MANUAL = "\n".join(path.read_text() for path in PAGES)
OWN = {name: app for name, app in get_commands().items() if app in ("webcrawl", "crawls", "search", "watches")}

WALKTHROUGH = (ROOT / "docs/walkthrough.md").read_text()
PYTHON_PAGE = (ROOT / "docs/python.md").read_text()
# The manual's addresses. The tests put free ports in their place.
SERVER, WEBSITE = "http://127.0.0.1:8000", "http://127.0.0.1:8001"
WAIT_FOR_THE_INDEX = """
from crawls.models import Site
from search.results import search
from tests.support.waiting import eventually
eventually(lambda: search("green tea", Site.objects.all()).total)
"""


def parser(name):
    return load_command_class(OWN[name], name).create_parser("webcrawl", name)


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def assert_shows(output, shown):
    """In the manual's output, … stands for anything."""
    assert re.search(".*".join(map(re.escape, shown.strip().split("…"))), output), output


def files_in(folder):
    """Routes that serve a folder as it is at each request."""

    def read(request):
        file = folder / (urlsplit(request.path).path[1:] or "index.html")
        return Reply(file.read_bytes(), type="text/html") if file.is_file() else None

    return {"*": read}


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
    block = next(each for each in blocks((ROOT / "README.md").read_text(), "sh") if "crawl " in each)
    lines = block.replace("example.com", site.origin).splitlines()
    said = [product.run(*shlex.split(line.partition(">")[0])[1:]).stdout for line in lines]
    assert all(
        word in each for word, each in zip(("Finished", site.url, "can be found", "puredata"), said, strict=True)
    )


def test_the_walkthroughs_commands_print_what_it_shows_and_end_in_a_search_box(product, serve, browser):
    checkout = product.folder / "checkout"
    checkout.mkdir()
    (checkout / "webcrawl").symlink_to(ROOT / "webcrawl")
    (checkout / "run").write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, str(ROOT / "manage.py")])} "$@"')
    (checkout / "run").chmod(0o755)
    website = serve(files_in(product.folder / "library"))
    server = product.serve()
    text = WALKTHROUGH.replace(SERVER, product.address).replace(WEBSITE, website.origin)
    # The two commands that never return are those that the lines above stand in for.
    text = re.sub(r"^python3 -m http.server .*", "", text, flags=re.M)
    start, *steps = re.findall(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", text, re.S)
    assert start[0] == "./run\n"
    assert_shows(server.stdout.readline(), blocks(text, "text")[0].splitlines()[1])

    for commands, shown in steps:
        done = subprocess.run(["bash", "-ec", commands], cwd=checkout, env=product.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert_shows(done.stderr + done.stdout, shown)

    assert product.sql("SELECT name FROM crawls_site WHERE next_run_at IS NOT NULL") == [("Library",)]
    assert_box_finds(browser, website.origin + "/search.html", "roof garden")


def test_the_walkthroughs_buttons_end_in_a_search_box(product, serve, browser):
    website = serve(files_in(ROOT / "webcrawl/demo"))
    sign_in_link = product.serve().stdout.readline().split()[-1]
    tab = browser.new_page()

    def named(label):
        assert f"**{label}**" in WALKTHROUGH
        return label

    def choose(label):
        tab.get_by_text(named(label), exact=True).first.click()

    def field(label):
        return tab.get_by_label(named(label), exact=True)

    tab.goto(sign_in_link)
    for password in tab.locator("[type=password]").all():
        password.fill("a long enough password")
    choose("Set password")
    choose("New crawl")
    field("Address").fill(website.url)
    choose("More options")
    field("Name").fill("Library")
    choose("Start crawl")
    tab.get_by_text(named("Finished")).wait_for()
    for label in ("Search it", "Sites", "Library", "Options"):
        choose(label)
    field("Schedule").fill("daily 03:00")
    choose("Save")
    tab.locator(".facts").get_by_text(named("Next crawl")).wait_for()
    choose("Options")
    field("Who may search it").select_option(label=named("Everyone, without signing in"))
    field("Search box origins").fill(website.origin)
    choose("Save")
    choose("Put a search box on the site")

    snippet = tab.inner_text("details code")
    assert snippet.replace(product.address, SERVER) in WALKTHROUGH
    website.routes["/search.html"] = f"<body>{snippet}"
    eventually(lambda: product.api_search("green tea")["total"])
    assert_box_finds(browser, website.origin + "/search.html", "green tea")


def assert_box_finds(browser, address, words):
    tab = browser.new_page()
    tab.goto(address)
    tab.get_by_role("searchbox").fill(words)
    tab.get_by_role("button", name="Search").click()
    assert tab.get_by_role("link").first.inner_text() == "Opening hours"


@pytest.mark.parametrize("has_server", [True, False])
def test_the_python_examples_print_what_their_comments_say(product, serve, has_server):
    website = serve(files_in(ROOT / "webcrawl/demo"))
    *examples, _hooks = blocks(PYTHON_PAGE.replace(WEBSITE, website.origin), "python")
    other_way = "run_slice" if has_server else "wake.crawl"
    script = "\n".join(example for example in examples if other_way not in example)
    # On a busy machine, the index can take longer than the example waits.
    script = script.replace("time.sleep(2)", WAIT_FOR_THE_INDEX)
    (product.folder / "example.py").write_text(script)
    if has_server:
        product.serve()

    printed = product.run(program=["example.py"]).stdout.splitlines()

    promised = re.findall(r"^print\(.*\)  # (.*)", script, re.M)
    assert len(promised) == 4
    assert [line for line in printed if line in promised] == promised, printed


def test_the_python_pages_hooks_work(product, serve):
    website = serve({"/": page("tea", "/draft"), "/draft": Reply(page("coffee"), headers={"X-Draft": "yes"})})
    (product.folder / "myhooks.py").write_text(blocks(PYTHON_PAGE, "python")[-1])
    hooks = re.search(r"WEBCRAWL_HOOKS=(\S+)", PYTHON_PAGE)[1]

    product.run("crawl", website.url, WEBCRAWL_HOOKS=hooks, PYTHONPATH=str(product.folder))

    assert website.paths == ["/", "/draft"]
    assert website.requests[-1].headers["X-Team"] == "library"
    assert product.sql("SELECT url FROM crawls_page") == [(website.url,)]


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
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], anchor


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [path for path in ROOT.glob("docs/**/*.md") if f"({path.relative_to(ROOT)})" not in readme] == []


def test_requirements_pin_exactly_what_the_package_depends_on():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    ranges = map(Requirement, project["dependencies"] + project["optional-dependencies"]["mysql"])
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", (ROOT / "requirements.txt").read_text(), re.M))
    assert {each.name: pins.get(each.name, "0") in each.specifier for each in ranges} == dict.fromkeys(pins, True)


def test_the_chinese_walkthrough_names_real_buttons_and_its_commands_print_what_it_shows(product, serve):
    website = serve(files_in(ROOT / "webcrawl/demo"))
    text = (ROOT / "docs/walkthrough.zh-CN.md").read_text().replace(WEBSITE, website.origin)
    catalogue = (ROOT / "webcrawl/locale/zh_Hans/LC_MESSAGES/django.po").read_text()
    assert [label for label in re.findall(r"\*\*(.+?)\*\*", text) if f'msgstr "{label}"' not in catalogue] == []
    steps = re.findall(r"```sh\n\./run (.*)\n```\n(?:\n```text\n(.*)\n```)?", text)
    for words, shown in steps:
        done = product.run(*shlex.split(words), LANGUAGE="zh_CN")
        assert_shows(done.stderr + done.stdout, shown)
    assert len(steps) == 4
