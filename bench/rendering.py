"""LibreOffice's help, every page in a browser, beside a plain Playwright loop.  bench/run rendering [MOST_PAGES]"""

import json
import random
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from statistics import median
from subprocess import TimeoutExpired
from urllib.parse import unquote, urlsplit

from playwright.sync_api import sync_playwright

from bench.support.product import fresh_product
from bench.support.sites import served, unpacked
from crawls.web.browser import chromium
from crawls.web.markup import text

START = "zh-CN/text/shared/05/new_help.html"
# The site's scripts add these to every link. They choose a colour, and the names of a few keys and menus.
IGNORED = ("--ignore-param", "DbPAR", "--ignore-param", "System")
# The loop would take hours over the whole site.
BASELINE_PAGES = 40


def assemble(folder: Path) -> None:
    """The help as Debian installs it, with the scripts that build its menus."""
    for package in ("libreoffice-help-zh-cn", "libreoffice-help-common"):
        source = unpacked(package) / "libreoffice/help"
        shutil.copytree(source, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("prism.*", "normalize.css"))
    prism = unpacked("node-prismjs") / "nodejs/prismjs"
    shutil.copy(prism / "prism.js", folder)
    shutil.copy(prism / "themes/prism-coy.css", folder / "prism.css")
    shutil.copy(next(path for path in unpacked("node-normalize.css").rglob("normalize.css") if path.is_file()), folder)
    # No request may leave this machine.
    script = folder / "help2.js"
    script.write_text(script.read_text().replace("//piwik.documentfoundation.org/", "/"))
    folder.chmod(0o755)


def baseline(url: str, paths: list[str]) -> float:
    """Pages a minute, with one tab that loads each page and takes its HTML."""
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=chromium.find_browser(""), args=[only_loopback])
        tab = browser.new_page()
        began = time.perf_counter()
        for path in paths:
            tab.goto(url + path)
            tab.content()
        return 60 * len(paths) / (time.perf_counter() - began)


def megabytes_of_tree(root: int) -> float:
    """Of a process and all that it has started. Shared memory is counted once."""
    children: dict[int, list[int]] = {}
    sizes = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            parent = int((folder / "stat").read_text().rpartition(")")[2].split()[1])
        except OSError:
            continue
        children.setdefault(parent, []).append(int(folder.name))
    tree = [root]
    for pid in tree:
        tree += children.get(pid, [])
        try:
            sizes[pid] = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        except (OSError, IndexError):
            continue
    return sum(sizes.values()) / 1000


def compare(folder: Path, files: set[str], pages: Iterable[dict], outcomes: dict[str, str]) -> None:
    stored, lacking = set(), []
    with_index = 0
    for page in pages:
        stored.add(path := path_of(page["url"]))
        with_index += 'class="pagination-container"' in page["html"]
        if path in files and not has_all_text(page["puredata"], folder / path):
            lacking.append(path)
    missing = {path: outcomes.get(path, "never linked") for path in sorted(files - stored)}
    print(f"{len(files):,} files, {len(files & stored):,} stored. The others: {dict(Counter(missing.values()))}")
    print(f"Stored and not among the files: {sorted(stored - files)[:5]}")
    print(f"{with_index:,} have the index that a script builds. {len(lacking)} lack text of their files {lacking[:5]}")
    # A file that no other file and no script names cannot be reached by anyone.
    sources = "".join(path.read_text() for path in folder.glob("zh-CN/**/*") if path.suffix in (".html", ".js"))
    named = set(re.findall(r"zh-CN/text/[\w/.-]+\.html", sources))
    print("Never linked, and yet named:", [path for path in missing if path in named and path not in outcomes][:20])


def has_all_text(puredata: str, file: Path) -> bool:
    """In the file's order. Scripts add text, and show parts that the file hides."""
    tree = text.parse(file.read_text())
    text.remove(tree.css("[hidden]"))
    stored = iter("".join(puredata.split()))
    return all(char in stored for char in "".join(text.visible_text(tree).whole.split()))


def path_of(url: str) -> str:
    return unquote(urlsplit(url).path[1:])


def measure(folder: Path, files: set[str], url: str, flags: list[str]) -> None:
    with fresh_product() as product:
        began = time.perf_counter()
        command = product.start("crawl", url + START, "-d", "all", *IGNORED, *flags)
        memory = []
        while command.poll() is None:
            memory.append(megabytes_of_tree(command.pid))
            with suppress(TimeoutExpired):
                command.wait(5)
        seconds = time.perf_counter() - began
        [(rendered,)] = product.sql("SELECT rendered FROM crawls_crawl")
        [(stored,)] = product.sql("SELECT COUNT(*) FROM crawls_page")
        print(f"{flags[0]}: {60 * stored / seconds:.0f} pages a minute. {stored:,} stored, {rendered:,} rendered")
        size = len(memory) // 4 or 1
        quarters = [memory[start : start + size] for start in range(0, 4 * size, size)]
        print("MB in each quarter, median and most:", *(f"{median(q):,.0f}/{max(q):,.0f}" for q in quarters if q))
        print(command.stdout.read())
        outcomes = {path_of(each): outcome for each, outcome in product.sql("SELECT url, outcome FROM crawls_visit")}
        compare(folder, files, map(json.loads, product.start("export").stdout), outcomes)


def main(limit: list[str]) -> None:
    with tempfile.TemporaryDirectory() as work:
        folder = Path(work)
        assemble(folder)
        files = {str(path.relative_to(folder)) for path in folder.glob("zh-CN/text/**/*.html")}
        with served(folder) as url:
            rate = baseline(url, random.Random(1).sample(sorted(files), BASELINE_PAGES))
            print(f"A plain Playwright loop: {rate:.0f} pages a minute, on {BASELINE_PAGES} pages", flush=True)
            for flag in ("--render-when-needed", "--render"):
                measure(folder, files, url, [flag, *limit])


if __name__ == "__main__":
    main(["--max-pages", sys.argv[1]] if sys.argv[1:] else [])
