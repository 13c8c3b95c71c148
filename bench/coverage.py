"""Is every HTML page that `wget -r` reaches stored, with its text intact?  bench/run coverage [SITE…]"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote

from bench.support.product import fresh_product
from bench.support.sites import MANUALS, folder_of, served


def path_of(url: str) -> str:
    return re.sub(r"(^|/)$", r"\1index.html", unquote(url.split("/", 3)[3].partition("?")[0]))


def reached_by_wget(url: str) -> set[str]:
    with tempfile.TemporaryDirectory() as work:
        subprocess.run(["wget", "-q", "-r", "-l", "inf", "-nH", "--no-proxy", "-P", work, url], check=False)
        paths = (str(path.relative_to(work)).partition("?")[0] for path in Path(work).rglob("*") if path.is_file())
        return {path for path in paths if path.endswith((".html", ".htm"))}


def compare(name: str) -> bool:
    folder = folder_of(name)
    with served(folder) as url, fresh_product() as product:
        theirs = reached_by_wget(url)
        product.run("crawl", url, "-d", "all")
        visits = product.sql("SELECT url, outcome FROM crawls_visit WHERE outcome != 'out_of_scope'")
        stored, garbled = set(), []
        for line in product.start("export").stdout:
            page = json.loads(line)
            stored.add(path := path_of(page["url"]))
            # All these sites are in UTF-8, so the file itself says what the page should be.
            source = (folder / path).read_bytes().decode("utf-8-sig", "replace")
            if path in theirs and (page["html"] != source or "\ufffd" in set(page["puredata"]) - set(source)):
                garbled.append(path)
    duplicates = {path_of(url) for url, outcome in visits if outcome == "duplicate"} - stored
    missed = theirs - stored - duplicates
    print(f"{name:12} {len(theirs):7,} {len(theirs & stored):7,} {len(theirs & duplicates):10,}", end=" ")
    print(f"{len(missed):7,} {len(garbled):8,} {len(stored - theirs):7,}", flush=True)
    outcomes = {path_of(url): outcome for url, outcome in visits}
    for path in [*sorted(missed), *garbled][:10]:
        print(f"    {path}: {outcomes.get(path, 'never seen')}")
    return not missed and not garbled


if __name__ == "__main__":
    print("site            wget  stored  duplicate  missed  garbled  beyond")
    failed = [name for name in sys.argv[1:] or MANUALS if not compare(name)]
    sys.exit(bool(failed))
