"""What costly queries take, and how soon a search is answered while other visitors tie the server up."""

import json
import os
import random
import string
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from bench.support.product import fresh_product
from tests.support.product import Product, children
from tests.support.visitors import DOWNLOAD, Visitors, crawl_catalogue, serve_with_few_files

PAGES, SITES = 2000, 500
SEARCH = "/api/search?q=tea"
# The address of the visitor whose searches are timed. The others have theirs from 127.0.0.2 on, or share this one.
OURS = 1

_RNG = random.Random(1)
_WORDS = ["".join(_RNG.choices("eeettaaooiinnsshrdlcumwfgypb", k=_RNG.randint(3, 10))) for _ in range(100_000)]
_CHINESE = [chr(0x4E00 + number) for number in range(50)]


def search(words: str, **more: object) -> str:
    return "/api/search?" + urlencode({"q": words[:500], **more})


def pages() -> Iterator[tuple[str, str]]:
    """Ordinary ones with 20,000 item numbers among them, and ten of 1.5 to 3 MB."""
    for number in range(PAGES):
        items = " ".join(f"SKU-10{10 * number + each:05}" for each in range(10))
        words, chinese = " ".join(_RNG.choices(_WORDS, k=300)), "".join(_RNG.choices(_CHINESE, k=300))
        yield f"http://shop.test/{number}", f"<title>{items}</title><p>tea {items} {words} {chinese}"
    for number in range(10):
        paragraphs = (f"<p>{' '.join(_RNG.choices(_WORDS, k=20))} <b>绿茶</b>" for _ in range(9000 + 1000 * number))
        yield f"http://shop.test/large{number}", f"<title>Large</title>{''.join(paragraphs)} enormous"


def fill(product: Product) -> None:
    crawl_catalogue(product)
    with (product.folder / "pages.jsonl").open("w") as file:
        file.writelines(json.dumps({"url": url, "html": html}) + "\n" for url, html in pages())
    product.run("import", "pages.jsonl", "--public")
    fields = "name=f's{n}.test', start_urls=[f'http://s{n}.test/'], access='public'"
    product.run("shell", "-c", f"for n in range({SITES}): Site.objects.create({fields})")


def timed(visitors: Visitors, path: str, source: int = OURS) -> tuple[float, int, bytes]:
    began = time.perf_counter()
    with closing(visitors.ask(path, source)) as client:
        response = client.getresponse()
        body = response.read()
    return 1000 * (time.perf_counter() - began), response.status, body


def costly_requests(product: Product) -> dict[str, str]:
    large = product.sql("SELECT id FROM crawls_page WHERE url LIKE '%/large%' ORDER BY url")
    return {
        "a plain search": SEARCH,
        "SKU-10*": search("SKU-10*"),
        "SKU-10, suggested": "/suggest?q=SKU-10",
        "*, 483 letters, *": search(f"*{'a' * 483}*"),
        "500 characters of wildcards": search(" ".join(f"*{a}{b}*" for a in "etaoinshrd" for b in "etaoinshrd")),
        "the most wildcards allowed": search("*e* *t* *a* o* i* n* s* h*"),
        "500 characters of words": search(" OR ".join(_WORDS)),
        "500 Chinese characters": search("".join(_RNG.choices(_CHINESE, k=500))),
        "26 letters, 100 results": search(" OR ".join([*string.ascii_lowercase, "tea"]), limit=100),
        "six misspellings": search(" ".join([word + "x" for word in _WORDS if len(word) > 7][:6])),
        "the last of 2,000 results": search("tea", offset=PAGES - 10),
        "ten very large results": search("enormous"),
        "saved copy, large": f"/pages/{large[0][0]}/?q=enormous",
        "saved copy, very large": f"/pages/{large[-1][0]}/?q=enormous",
        f"explain, {SITES} sites": f"/api/explain?url=s{SITES - 1}.test/missing",
        "openapi.json": "/api/openapi.json",
    }


def said(body: bytes) -> str:
    answer = json.loads(body) if body.startswith(b"{") else {}
    return answer.get("error") or answer.get("notice") or (f"{answer['total']:,} pages" if "total" in answer else "")


def report(name: str, visitors: Visitors, web: int, seconds: float = 4) -> None:
    times, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        milliseconds, status, _ = timed(visitors, SEARCH)
        assert status == 200
        times.append(milliseconds)
        time.sleep(0.05)
    status_lines = Path(f"/proc/{web}/status").read_text()
    memory = int(status_lines.partition("RssAnon:")[2].split()[0]) // 1024
    files = len(os.listdir(f"/proc/{web}/fd"))
    print(f"{name:58} {median(times):6.0f} ms {max(times):6.0f} ms {memory:5} MB {files:5} files", flush=True)


@contextmanager
def asking_on_and_on(visitors: Visitors, path: str, clients: int) -> Iterator[None]:
    stop = threading.Event()

    def ask() -> None:
        while not stop.is_set():
            timed(visitors, path, source=2)

    threads = [threading.Thread(target=ask) for _ in range(clients)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def main() -> None:
    with fresh_product() as product:
        fill(product)
        server = serve_with_few_files(product)
        web = next(pid for pid, line in children(server.pid).items() if "roles web" in line)
        visitors, costly = Visitors(product.address), costly_requests(product)
        print("One request, the median of three")
        for name, path in costly.items():
            milliseconds, status, body = sorted(timed(visitors, path) for _ in range(3))[1]
            print(f"{name:30} {milliseconds:6.0f} ms  {status}  {said(body)}", flush=True)

        print("A plain search, the median and the worst; the web process's memory and open files")
        report("alone", visitors, web)
        for whose, sources in (("the same address", [OURS] * 20), ("20 addresses", range(2, 22))):
            with closing(Visitors(product.address)) as crowd:
                for number in range(500):
                    crowd.connect(sources[number % 20])
                downloads = [crowd.ask(DOWNLOAD, source) for source in sources]
                report(f"500 idle, 20 downloads starting, from {whose}", visitors, web)
                responses = [each.getresponse() for each in downloads]
                assert {each.status for each in responses} == {200}
                # Until the buffers on their way are full.
                time.sleep(8)
                report(f"500 idle, 20 downloads stalled, from {whose}", visitors, web)
        for name in ("the most wildcards allowed", "ten very large results", "saved copy, large"):
            with asking_on_and_on(visitors, costly[name], clients=16):
                report(f"16 clients at one address: {name}", visitors, web)
        print("The index was thrown away:", product.get("/healthz")["index"]["last_damage_seconds"] is not None)


if __name__ == "__main__":
    main()
