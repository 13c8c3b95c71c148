"""How many of 40 queries, written as visitors type them, give their right page first. It lists the others."""

from urllib.parse import quote

from bench.support import visitor_queries
from bench.support.judgments import Judged
from bench.support.product import fresh_product
from bench.support.sites import folder_of, served
from tests.support.notices import Notices
from tests.support.server import Server


def count_right(url: str, queries: list[Judged]) -> int:
    right = 0
    with fresh_product() as product:
        product.run("crawl", url, "-d", "all", "--public")
        product.serve()
        for query, pages in queries:
            found = [hit["url"].split("/", 3)[3] for hit in product.get(f"/api/search?q={quote(query)}")["results"]]
            rank = next((rank for rank, path in enumerate(found, 1) if path in pages), None)
            right += rank == 1
            if rank != 1:
                print(f"{query}: {' or '.join(sorted(pages))} is at {rank or 'over 10'}; first is {found[:1]}")
    return right


def main() -> None:
    notices = Server({"*": Notices()})
    try:
        right = count_right(notices.url, visitor_queries.NOTICES)
    finally:
        notices.close()
    with served(folder_of("python")) as url:
        right += count_right(url, visitor_queries.PYTHON)
    print(f"{right} of {len(visitor_queries.NOTICES) + len(visitor_queries.PYTHON)} give their page first")


if __name__ == "__main__":
    main()
