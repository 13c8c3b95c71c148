"""A shop that a test can edit, break and close: a list in pages, a page for each item, and a price service."""

import json
import re
from hashlib import md5
from itertools import count

from crawls.models import Page, Record
from crawls.options import rule_checks
from crawls.sites import removal
from tests.support.server import Reply, page, redirect

ITEM_RULE = {
    "allow": "item",
    "record": "item",
    "fields": {"title": "h1", "price": {"url": "/price?of={title}", "json": "p"}},
}
ROW_RULE = {"allow": "list", "record": "row", "each": "li", "fields": {"sku": "b", "stock": "i"}}
NAMES = "oolong jasmine sencha matcha assam darjeeling puer rooibos genmaicha keemun lapsang gyokuro".split()


def rules(*given):
    return rule_checks.check(given)


def closed(how):
    """An answer for every URL, as sites give it in maintenance."""
    numbers = count(1000, 37)

    def notice(request):
        number = next(numbers)
        noise = {
            "clock": f"It is 10:{number // 60 % 60:02}:{number % 60:02}.",
            "chinese clock": f"现在是10时{number // 60 % 60}分{number % 60}秒",
            "number": f"Request #{number}",
            "letters": f"Reference: {str(number).translate(str.maketrans('0123456789', 'qwrtypsdfg'))}zx",
            "id": f"Ray ID: {md5(str(number).encode()).hexdigest()[:9]}0, for {request.path}",
        }
        return f"<h1>Back soon</h1><p>{noise.get(how.removeprefix('redirect with ').removeprefix('own '), '')}</p>"

    def answer(request):
        if how.startswith("redirect") and not request.path.startswith("/closed"):
            return redirect(f"/closed?n={next(numbers)}" if "own" in how else "/closed")
        return notice(request)

    return answer


class Store:
    def __init__(self, serve, size=12):
        self.texts = {name: f"All about {name}, and how to brew it." for name in NAMES[:size]}
        self.prices = dict.fromkeys(self.texts, 5)
        # The rows of each page of the list, as {sku: stock}.
        self.lists = []
        # Answers that stand in for the real ones, by a pattern for their paths.
        self.faults = {}
        self.server = serve({"*": self.answer})
        self.url = self.server.url

    def answer(self, request):
        for pattern, fault in self.faults.items():
            if re.fullmatch(pattern, request.path):
                return fault(request) if callable(fault) else fault
        body = self.body(request.path)
        if body is None:
            return None
        tag = f'"{md5(body.encode()).hexdigest()}"'
        if request.headers["If-None-Match"] == tag:
            return Reply(status=304)
        return Reply(body, type="application/json" if "price" in request.path else "text/html", headers={"ETag": tag})

    def body(self, path):
        name = re.split("[/=]", path)[-1]
        if path == "/":
            lists = [f"/list/{number}" for number in range(len(self.lists))]
            return page("Welcome", *(f"/item/{name}" for name in self.texts), *lists)
        if path.startswith("/list/") and int(name) < len(self.lists):
            rows = "".join(f"<li><b>{sku}</b> <i>{stock}</i>" for sku, stock in self.lists[int(name)].items())
            return f"<h2>List {name}</h2><ul>{rows}</ul>"
        if path.startswith("/item/") and name in self.texts:
            return f"<h1>{name}</h1><p>{self.texts[name]}</p>"
        return json.dumps({"p": self.prices[name]}) if path.startswith("/price") and name in self.prices else None


def apply_all():
    while removal.purge_some():
        pass


def snapshot():
    """Every stored page and record, with all their columns."""
    pages = [row | {"memo": bytes(row["memo"])} for row in Page.objects.order_by("pk").values()]
    return pages, list(Record.objects.order_by("pk").values())


def records(by):
    return {record.values[by]: record for record in Record.objects.all() if by in record.values}


def history(record):
    return [entry[:2] for entry in record.history]
