"""LibreOffice's help, every page in a browser, beside a plain Playwright loop.  bench/run rendering [MOST_PAGES]"""

import json
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median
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


def compare(folder: Path, files: set[str], pages: dict[str, dict], outcomes: dict[str, str]) -> None:
    missing = Counter(outcomes.get(path, "never linked") for path in files - pages.keys())
    print(f"{len(files):,} files, {len(files & pages.keys()):,} stored. The others: {dict(missing)}")
    for path in sorted(files - pages.keys())[:5]:
        print(f"    {path}: {outcomes.get(path, 'never linked')}")
    with_menu = sum('class="pagination-container"' in page["html"] for page in pages.values())
    lacking = []
    for path in files & pages.keys():
        # Scripts show parts that the file hides, so a line of the file may have grown.
        stored = iter("".join(pages[path]["puredata"].split()))
        tree = text.parse((folder / path).read_text())
        text.remove(tree.css("[hidden]"))
        if not all(char in stored for char in "".join(text.visible_text(tree).whole.split())):
            lacking.append(path)
    print(f"{with_menu:,} have the index that a script builds. {len(lacking)} lack text of their files {lacking[:5]}")


def path_of(url: str) -> str:
    return unquote(urlsplit(url).path[1:])


def measure(folder: Path, url: str, limit: list[str]) -> None:
    files = {str(path.relative_to(folder)) for path in folder.glob("zh-CN/text/**/*.html")}
    sample = random.Random(1).sample(sorted(files), BASELINE_PAGES)
    print(f"A plain Playwright loop: {baseline(url, sample):.0f} pages a minute, on {len(sample)} pages", flush=True)
    with fresh_product() as product:
        began = time.perf_counter()
        command = product.start("crawl", url + START, "-d", "all", "--render", *IGNORED, *limit)
        memory = []
        while command.poll() is None:
            memory.append(megabytes_of_tree(command.pid))
            for _ in range(10):
                time.sleep(0.5 * (command.poll() is None))
        seconds = time.perf_counter() - began
        [(rendered,)] = product.sql("SELECT rendered FROM crawls_crawl")
        print(f"Webcrawl: {60 * rendered / seconds:.0f} pages a minute, {rendered:,} in {seconds:.0f} s")
        size = len(memory) // 4 or 1
        quarters = [memory[start : start + size] for start in range(0, 4 * size, size)]
        print("MB in each quarter, median and most:", *(f"{median(q):,.0f}/{max(q):,.0f}" for q in quarters if q))
        print(command.stdout.read())
        outcomes = {path_of(each): outcome for each, outcome in product.sql("SELECT url, outcome FROM crawls_visit")}
        pages = {path_of(page["url"]): page for page in map(json.loads, product.start("export").stdout)}
        compare(folder, files, pages, outcomes)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        assemble(Path(work))
        with served(Path(work)) as address:
            measure(Path(work), address, ["--max-pages", sys.argv[1]] if sys.argv[1:] else [])
