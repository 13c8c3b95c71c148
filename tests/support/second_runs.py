"""A state machine: a small shop changes and fails, while a user crawls, interrupts, answers, exports and imports.

The model knows nothing of staging. It notes what the shop last said of each URL and what the tables last held, and
after every step asks whether the difference was allowed. No precondition looks at the tables: threads make those
differ from run to run, and Hypothesis needs the same choices each time.
"""

import io
import re
import threading
from contextlib import suppress

from django.contrib.auth.models import AnonymousUser, Group, User
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from crawls import control
from crawls.changes import applying
from crawls.engine.slice import run_slice
from crawls.importing import sources
from crawls.importing.storing import Importer
from crawls.models import Change, Crawl, Page, Record, Site
from crawls.reports import exports, tables
from crawls.sites import audiences, removal, saving
from crawls.sites.audiences import Audience
from crawls.sites.edits import Edit
from crawls.web import urls
from tests.support.crawling import finish
from tests.support.server import Reply, Server
from tests.support.store import ITEM_RULE, NAMES, ROW_RULE, Store, apply_all, closed, rules

ITEMS, SKUS = st.sampled_from(NAMES[:6]), st.sampled_from("abcde")
AUDIENCES = [audiences.EVERYONE, audiences.SIGNED_IN, Audience("groups", frozenset({"Searchers"}))]
OUTAGES = {
    "none": {},
    "all gone": {".*": None},
    "items gone": {"/item/.*": None},
    "refused": {"/(item|list).*": Reply(status=403)},
    "one list refused": {"/list/1": Reply(status=403)},
    "no prices": {"/price.*": Reply(status=403)},
    **{f"closed, {how}": {".*": closed(how)} for how in ("same", "clock", "redirect", "redirect with own number")},
}
HELD_OUTAGES = [name for name in OUTAGES if "gone" in name or "closed" in name]


def real_part(contents):
    """Without the copies of a maintenance page that were accepted earlier. One may give way to its duplicate."""
    return [{name: each for name, each in part.items() if "Back soon" not in str(each)} for part in contents]


class NotingStore(Store):
    """It notes the last thing that it said of each path: its real page, or None for anything that stands in for one."""

    def __init__(self):
        self.said = {}
        self.on_request = lambda: None
        super().__init__(Server, size=5)
        self.lists = [{"a": 1, "b": 1, "c": 1}, {"d": 1}]

    def answer(self, request):
        self.on_request()
        reply = super().answer(request)
        if getattr(reply, "status", None) != 403:
            is_faulty = any(re.fullmatch(pattern, request.path) for pattern in self.faults)
            self.said[request.path] = None if is_faulty else self.body(request.path)
        return reply


class SecondRuns(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.shop = NotingStore()
        member, outsider = (User.objects.get_or_create(username=name)[0] for name in ("member", "outsider"))
        member.groups.set([Group.objects.get(name="Searchers")])
        self.people = [AnonymousUser(), outsider, member]
        self.audience = AUDIENCES[2]
        options = {"rules": rules(ITEM_RULE, ROW_RULE), "retries": 0, "threads": 2, "auth": "mei:hunter2"}
        self.site = saving.apply(None, Edit("Shop", [self.shop.url], self.audience, options), None).site
        self.files, self.buttons = [], []
        self.pages, self.records, self.values_seen = {}, {}, {}
        finish(control.start(self.site)[0])

    def teardown(self):
        self.shop.server.close()
        for site in Site.objects.live():
            removal.delete_site(site)
        apply_all()

    def open_crawl(self):
        return self.site.crawls.filter(state__in=Crawl.OPEN).first()

    def stored_pages(self, site=None):
        return {urls.target_of(page.url): page.html for page in Page.objects.filter(site=site or self.site)}

    def stored_records(self, site=None):
        """A row by its sku, and an item by its path."""
        rows = list(Record.objects.filter(site=site or self.site))
        named = {record.values.get("sku") or urls.target_of(record.url): record for record in rows}
        assert len(named) == len(rows), "a record is there twice"
        return named

    def contents(self, site=None):
        records = self.stored_records(site).items()
        return self.stored_pages(site), {name: (record.values, record.history) for name, record in records}

    def who_sees(self, site):
        return {number for number, person in enumerate(self.people) if Site.objects.visible_to(person).contains(site)}

    def take_as_said(self):
        """What a person puts back, or imports, is the newest thing known of its URL."""
        now = self.stored_pages()
        self.shop.said |= {path: html for path, html in now.items() if self.pages.get(path) != html}

    # The shop

    @rule(
        name=ITEMS, text=st.sampled_from([None, "Fresh from the hills.", "Sold by the ounce."]), price=st.integers(1, 3)
    )
    def edit_item(self, name, text, price):
        self.shop.texts.pop(name, None)
        if text:
            self.shop.texts[name], self.shop.prices[name] = f"{name}: {text}", price

    @rule(sku=SKUS, place=st.sampled_from([0, 1, None]), stock=st.integers(1, 2))
    def edit_row(self, sku, place, stock):
        for rows in self.shop.lists:
            rows.pop(sku, None)
        if place is not None:
            self.shop.lists[place][sku] = stock

    @rule(outage=st.sampled_from(list(OUTAGES)))
    def begin_or_end_outage(self, outage):
        self.shop.faults = OUTAGES[outage]

    # Crawling

    @rule(outage=st.sampled_from(list(OUTAGES)), restart=st.booleans())
    def crawl(self, outage, restart):
        self.shop.faults = OUTAGES[outage]
        is_whole = restart or not self.open_crawl()
        was_settled = not self.open_crawl() and not applying.site_with_approved()
        before = self.contents()
        done = finish(control.start(self.site, restart)[0])
        real_items = [path for path, html in before[0].items() if "item" in path and "Back soon" not in html]
        if was_settled and len(real_items) > 2 and outage.startswith(("closed", "all")):
            assert real_part(self.contents()) == real_part(before), "an outage changed something by itself"
        if is_whole and outage == "none" and not done.held:
            self.check_that_the_tables_mirror_the_shop()

    def check_that_the_tables_mirror_the_shop(self):
        shop, records = self.shop, self.stored_records()
        paths = ["/", "/list/0", "/list/1", *(f"/item/{name}" for name in shop.texts)]
        assert self.stored_pages() == {path: shop.body(path) for path in paths}
        wanted = {f"/item/{name}": {"title": name, "price": str(shop.prices[name])} for name in shop.texts}
        wanted |= {sku: {"sku": sku, "stock": str(stock)} for rows in shop.lists for sku, stock in rows.items()}
        assert {name: records[name].values for name in wanted} == wanted
        # A list that gives no rows at all keeps those that it had.
        assert not all(shop.lists) or records.keys() == wanted.keys()

    @rule(outage=st.sampled_from(list(OUTAGES)), requests=st.integers(1, 14))
    def interrupt(self, outage, requests):
        self.shop.faults, stop, left = OUTAGES[outage], threading.Event(), iter(range(requests))
        self.shop.on_request = lambda: next(left, None) is None and stop.set()
        run_slice(control.start(self.site)[0].pk, stop, on_pages=lambda: None, shared=False)
        self.shop.on_request = lambda: None

    @rule(outage=st.sampled_from(list(OUTAGES)), most_pages=st.integers(1, 5))
    def crawl_to_a_page_limit(self, outage, most_pages):
        self.shop.faults = OUTAGES[outage]
        saving.apply(self.site, Edit(options={"max_pages": most_pages}), None)
        # The threads may fetch a page too many, which the crawl then does not take in.
        said_before = dict(self.shop.said)
        done = finish(control.start(self.site)[0])
        for url in done.visits.filter(outcome="page_limit").values_list("url", flat=True):
            self.shop.said[urls.target_of(url)] = said_before.get(urls.target_of(url))
        saving.apply(self.site, Edit(options={"max_pages": None}), None)

    @rule()
    def cancel(self):
        if crawl := self.open_crawl():
            control.cancel(crawl)

    @rule(outage=st.sampled_from(["none", "none", "refused", "closed, clock"]))
    def retry(self, outage):
        self.shop.faults = OUTAGES[outage]
        if latest := self.site.crawls.filter(is_partial=False).order_by("pk").last():
            with suppress(ValueError):
                control.retry_failures(latest)
            finish(latest)

    @rule(name=ITEMS)
    def fetch_one_page(self, name):
        finish(control.fetch_now(self.site, f"{self.shop.url}item/{name}"))

    @rule()
    def sweep(self):
        apply_all()

    # The user's answers

    @rule(age=st.integers(0, 2), accept=st.booleans())
    def answer(self, age, accept):
        if not self.buttons:
            return
        before = self.contents()
        with suppress(applying.Stale):
            applying.settle(self.site, accept, *self.buttons[-1 - age % len(self.buttons)])
        assert accept or self.contents() == before

    @rule(age=st.integers(0, 3))
    def restore(self, age):
        applied = list(self.site.changes.filter(state=Change.State.APPLIED).order_by("-pk")[:4])
        if applied and applying.restore(change := applied[age % len(applied)]):
            assert self.stored_pages()[urls.target_of(change.url)] == applying.unpack(change.content).html
            self.take_as_said()

    @rule(audience=st.sampled_from(AUDIENCES))
    def choose_access(self, audience):
        self.site, self.audience = saving.apply(self.site, Edit(audience=audience), None).site, audience

    # Files

    def exported(self):
        site = Site.objects.get(pk=self.site.pk)
        return b"".join(tables.encode("jsonl", (), exports.pages([site], None)))

    def take_in(self, file):
        importer = Importer(public=False, complain=lambda problem: None)
        importer.run(sources.of_file(io.BufferedReader(io.BytesIO(file))), lambda: None)
        assert not importer.counts["error"]

    @rule()
    def export(self):
        self.files.append((self.exported(), self.who_sees(self.site)))

    @precondition(lambda self: self.files)
    @rule(age=st.integers(0, 2))
    def import_(self, age):
        file, could_see = self.files[-1 - age % len(self.files)]
        apply_all()
        self.nothing_is_lost()
        before = {site: self.contents(site) for site in Site.objects.live()}
        self.take_in(file)
        for site in Site.objects.live():
            assert self.contents(site) == before.get(site) or self.who_sees(site) <= could_see
        self.take_as_said()

    @rule()
    def move_elsewhere(self):
        apply_all()
        self.nothing_is_lost()
        file, (pages, records) = self.exported(), self.contents()
        if not pages:
            return
        # A record whose page is not stored travels in a file of its own.
        file += b"".join(tables.encode("jsonl", (), exports.records([self.site], Record.objects.all(), None, None)[1]))
        removal.delete_site(self.site)
        apply_all()
        self.take_in(file)
        self.site = Site.objects.live().get(uuid=self.site.uuid)
        assert self.contents() == (pages, records)
        self.values_seen = {name: seen for name, seen in self.values_seen.items() if name in records}

    # Stories. Single steps in a random order seldom come to these, though they may fall between them.

    def then(self, step, **arguments):
        self.nothing_is_lost()
        step(**arguments)

    @rule(times=st.integers(1, 2))
    def reprice_and_crawl(self, times):
        for _ in range(times):
            self.shop.prices = {name: price + 10 for name, price in self.shop.prices.items()}
            self.then(self.crawl, outage="none", restart=False)

    @rule(outage=st.sampled_from(HELD_OUTAGES), name=ITEMS, look=st.sampled_from(["fetch", "retry", "interrupt"]))
    def accept_after_the_site_has_recovered(self, outage, name, look):
        self.crawl(outage=outage, restart=False)
        self.shop.faults = {}
        if look == "fetch":
            self.then(self.fetch_one_page, name=name)
        elif look == "retry":
            self.then(self.retry, outage="none")
        else:
            self.then(self.interrupt, outage="none", requests=3)
        self.then(self.answer, age=0, accept=True)
        self.then(self.sweep)

    @rule(name=ITEMS, before=st.sampled_from(AUDIENCES[::-1]), after=st.sampled_from(AUDIENCES))
    def import_what_has_been_taken_down(self, name, before, after):
        self.choose_access(audience=before)
        self.export()
        self.edit_item(name=name, text=None, price=1)
        self.crawl(outage="none", restart=False)
        self.then(self.choose_access, audience=after)
        self.import_(age=0)

    # What must hold after every step

    @invariant()
    def nobody_gains_access_and_the_password_stays(self):
        site = Site.objects.get(pk=self.site.pk)
        assert self.who_sees(site) == set(range(AUDIENCES.index(self.audience), 3))
        assert site.options().auth == "mei:hunter2"

    @invariant()
    def nothing_is_lost(self):
        pages, records, said = self.stored_pages(), self.stored_records(), self.shop.said
        for path, html in self.pages.items():
            if pages.get(path) != html:
                assert said[path] in (None, pages.get(path)), f"{path} took a change that was outdated"
        for name, record in self.records.items():
            last_said = said[urls.target_of(record.url)] or ""
            is_live = f"<b>{name}</b>" in last_said if record.kind == "row" else "<h1>" in last_said
            assert name in records or not is_live or "Back soon" in last_said, f"the live record {name} is gone"
        for name, record in records.items():
            held = {*record.values.items(), *((field, value) for field, value, _ in record.history)}
            assert self.values_seen.get(name, set()) <= held, f"{name} has lost history"
        self.remember(pages, records)

    def remember(self, pages, records):
        """What an open crawl has just added is still its own, to write again or to hold back."""
        is_open = self.open_crawl()
        self.pages = {path: html for path, html in pages.items() if not is_open or path in self.pages}
        self.records = {name: each for name, each in records.items() if not is_open or name in self.records}
        for name, record in self.records.items():
            self.values_seen.setdefault(name, set()).update(record.values.items())
        for button in self.site.crawls.exclude(held="").values_list("pk", "decided_seq"):
            if button not in self.buttons:
                self.buttons.append(button)
