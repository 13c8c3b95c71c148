"""A book shop: categories, paginated lists, detail pages, and prices from a JSON address."""

import json
import re

from tests.support.server import Reply, page

CATEGORIES = {1: "小说", 2: "History"}
BOOKS = {number: 1 if number <= 5 else 2 for number in range(1, 9)}
ROWS = [{"id": str(number), "price": f"{number}.50", "category": CATEGORIES[shelf]} for number, shelf in BOOKS.items()]

SITE_FILE = """start = ["ORIGIN/books/"]
depth = 3

[[rules]]
allow = 'category/\\d+'
store = false
fields.category = { css = "h1::text", carry = true }

[[rules]]
allow = 'book/\\d+\\.html'
record = "book"
fields.id = { xpath = '//td[@id="item_id"]/text()', regex = 'ID: (\\d+)' }
fields.price = { url = "/price?sku={id}", json = "[0].p" }
"""


def shop(request):
    numbers = [int(number) for number in re.findall(r"\d+", request.path)]
    if request.path == "/books/":
        # The featured book is reached before its category, and books link to other categories' books.
        return page("Shop", "book/8.html", "category/1", "category/2", "/about")
    if "category" in request.path:
        shelf, place = (*numbers, 1)[:2]
        mine = [number for number in BOOKS if BOOKS[number] == shelf]
        rows = "".join(
            f'<li><a href="../book/{n}.html">Book {n}</a> <i>¥{n},000</i></li>' for n in mine[3 * place - 3 : 3 * place]
        )
        more = f'<p class=pager><a href="{shelf}?page={place + 1}">next</a>' if mine[3 * place :] else ""
        return Reply(f"<h1>{CATEGORIES[shelf]}</h1><ul>{rows}</ul>{more}", wait=0.1 * shelf)
    if "/book/" in request.path:
        related = f'<a href="{9 - numbers[0]}.html">related</a>'
        return f'<h1>Book {numbers[0]}</h1><table><tr><td id="item_id">ID: {numbers[0]}</td></tr></table>{related}'
    return Reply(json.dumps([{"p": f"{numbers[0]}.50"}]), type="application/json") if numbers else None
