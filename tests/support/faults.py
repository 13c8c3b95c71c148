"""Real processes, harmed at seeded moments of a crawl, must end with what an undisturbed crawl gives.

With TEST_MYSQLD, the path of a server program, it runs a MySQL and a Redis of its own, which it may restart.
Given a script that starts OpenSearch, it does the same with a node of that. With WEBCRAWL_EMBEDDING_MODEL
set, the vectors are harmed and compared too.
"""

import getpass
import json
import os
import random
import signal
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from tests.support.product import Product, children
from tests.support.server import Reply, Server, page, redirect
from tests.support.waiting import eventually, free_port, wait_for

LEASE_SECONDS = 3
PAGES = 70
# The names of the rounds whose websites have been edited since their first crawls.
EDITED = set()


class Service:
    def __init__(self, *command):
        self.port = free_port()
        self.command = [word.format(port=self.port) for word in command]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_for(self.port)

    def kill(self):
        self.process.kill()
        self.process.wait()


def answer(request):
    """/ROUND/NUMBER is the same graph in every round, with redirects, duplicates and broken links."""
    number = int(request.path.rpartition("/")[2])
    rng = random.Random(number)
    links = [str(each) for each in (2 * number + 1, 2 * number + 2, rng.randrange(PAGES)) if each < PAGES]
    if number % 17 == 16:
        return redirect(str(number + 1))
    is_edited = request.path.split("/")[1] in EDITED
    if number % 19 == 18 or (is_edited and number == 40):
        return Reply(status=404)
    text = f"绿茶 page{number} word{number % 7}" + " oolong" * (is_edited and number % 5 == 0)
    body = page("a copy") if number % 23 == 22 else page(text, *links)
    return Reply(body.replace("<p>", f"<p>{request.headers['Host']} "), wait=0.05 + random.random() / 5)


class Harness:
    def __init__(self, product, sites, database, broker, cluster):
        self.cluster = cluster
        self.product, self.sites, self.database, self.broker = product, sites, database, broker
        product.env |= {"WEBCRAWL_LEASE_SECONDS": str(LEASE_SECONDS)}
        self.faults = [self.kill_worker, self.kill_indexer, self.kill_everything, self.freeze_worker]
        self.faults += [self.flush_broker, self.deliver_twice]
        self.faults += [self.restart_mysql, self.restart_broker] if database else []
        self.faults += [self.restart_cluster] if cluster else []
        self.has_vectors = bool(product.env.get("WEBCRAWL_EMBEDDING_MODEL"))
        self.faults += [self.kill_embedder] if self.has_vectors else []
        self.start()
        self.token = product.run("token").stdout.strip()
        self.expected = self.two_crawls("calm", lambda: None)
        self.first_index = self.live_index()
        first, second = self.expected
        assert not self.has_vectors or first["vectors"] != second["vectors"] != []
        assert (len(first["pages"]) > 80, first["told"], len(second["told"]) > 2) == (True, [], True)

    def start(self):
        self.supervisors = [self.product.serve(), self.product.start("worker")]

    def begin(self, name):
        starts = (f"{site.url}{name}/0" for site in self.sites)
        said = self.product.run("crawl", *starts, "-d", 5, "-t", 4, "--public", "--background").stdout
        self.crawl = int(said.split()[1])
        return name

    def round(self, seed):
        """Returns the faults that struck while a crawl was open, or at its end."""
        rng, struck = random.Random(seed), []

        def disturb():
            eventually(lambda: self.state() != "queued")
            for fault in rng.choices(self.faults, k=2):
                time.sleep(rng.random() * 0.8)
                if self.state() == "running":
                    struck.append(fault.__name__)
                fault(rng)
            # At its end, the changes are applied, embedded, and matched with the watch.
            eventually(lambda: self.state() != "running", 300)
            last = rng.choice(self.faults)
            struck.append(f"{last.__name__} at the end")
            last(rng)

        for outcome, expected in zip(self.two_crawls(f"round{seed}", disturb), self.expected, strict=True):
            for part in expected:
                assert outcome[part] == expected[part], f"seed {seed}, {struck}: {outcome[part]} != {expected[part]}"
        assert self.live_index() == self.first_index, f"seed {seed}: the index was rebuilt after {struck}"
        return struck

    def two_crawls(self, name, disturb):
        """The second finds edits and a removal, which are staged, applied, and matched with a watch."""
        self.begin(name)
        disturb()
        first = self.outcome(name)
        self.watch(self.product.sql(f"SELECT site_id FROM crawls_crawl WHERE id = {self.crawl}")[0][0])
        EDITED.add(name)
        self.begin(name)
        disturb()
        return first, self.outcome(name)

    def watch(self, site):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        urlopen(Request(self.product.address + "/api/watches", json.dumps({"site": site}).encode(), headers)).close()

    def is_settled(self):
        unfinished = (
            "crawls_change WHERE state = 'approved'",
            "crawls_template WHERE is_due",
            "crawls_changedpage",
            "watches_news WHERE due_at IS NOT NULL",
            "watches_report WHERE due_at IS NOT NULL",
        )
        return self.state() == "finished" and not any(self.product.sql(f"SELECT 1 FROM {rows}") for rows in unfinished)

    def told(self, site):
        """The address of each page in the messages of the site's watch, as often as it is there."""
        sql = self.product.sql
        reports = sql(
            f"SELECT news_ids FROM watches_report r JOIN watches_watch w ON w.id = watch_id AND site_id = {site}"
        )
        pages = f"crawls_page p ON p.site_id = {site} AND p.`key` = n.subject"
        urls = dict(sql(f"SELECT n.id, p.url FROM watches_news n JOIN {pages}"))
        return [urls[news] for (ids,) in reports for news in json.loads(ids)]

    def embedded(self, site):
        """The address of each of the site's pages, with the digest of each of its passages that has a vector."""
        if not self.has_vectors:
            return []
        with closing(sqlite3.connect(self.product.folder / "data/vectors.sqlite3", timeout=30)) as vectors:
            passages = vectors.execute("SELECT page, digest FROM passages").fetchall()
        pages = {pk: rest for pk, *rest in self.product.sql("SELECT id, site_id, url FROM crawls_page")}
        assert {pk for pk, _digest in passages} <= pages.keys(), "a removed page still has vectors"
        return [(pages[pk][1], digest) for pk, digest in passages if pages[pk][0] == site]

    def whole_matches(self, site, q):
        """The partial ones depend on what is close in meaning among the pages of earlier rounds too."""
        answers = (self.product.get(f"/api/search?limit=100&offset={at}&site={site}&q={q}") for at in (0, 100))
        return [each["url"] for answer in answers for each in answer["results"] if not each["partial"]]

    def can_search(self):
        with suppress(HTTPError):
            return "notice" not in self.product.api_search("tea")

    def live_index(self):
        return self.product.sql("SELECT live FROM search_indexstate")

    def state(self):
        return self.product.sql(f"SELECT state FROM crawls_crawl WHERE id = {self.crawl}")[0][0]

    def outcome(self, name):
        sql = self.product.sql
        # A message whose sender was killed waits until its claim has run out.
        eventually(self.is_settled, 300)
        eventually(self.can_search, 120)
        [(site, counts, depths)] = sql(f"SELECT site_id, counts, depths FROM crawls_crawl WHERE id = {self.crawl}")
        visits = sql(f"SELECT outcome, COUNT(*) FROM crawls_visit WHERE crawl_id = {self.crawl} GROUP BY outcome")
        assert json.loads(counts) == dict(visits)
        pages = sql(f"SELECT url, depth, puredata FROM crawls_page WHERE site_id = {site}")
        found = [self.whole_matches(site, q) for q in ("%E8%8C%B6", "word3", "copy", "oolong")]
        return {
            "pages": sorted((url.replace(name, ""), depth, text) for url, depth, text in pages),
            "told": sorted(url.replace(name, "") for url in self.told(site)),
            "counts": (json.loads(counts), json.loads(depths)),
            "vectors": sorted((url.replace(name, ""), digest) for url, digest in self.embedded(site)),
            "found": [sorted(url.replace(name, "") for url in urls) for urls in found],
        }

    def pids(self, role):
        def running():
            return [pid for each in self.supervisors for pid, line in children(each.pid).items() if line.endswith(role)]

        return eventually(running)

    def kill_worker(self, rng):
        signal_quietly(rng.choice(self.pids(" crawl")), signal.SIGKILL)

    def kill_indexer(self, rng):
        signal_quietly(self.pids(" index")[0], signal.SIGKILL)

    def kill_everything(self, rng):
        roles = [pid for each in self.supervisors for pid in children(each.pid)]
        for pid in [*(each.pid for each in self.supervisors), *roles]:
            signal_quietly(pid, signal.SIGKILL)
        self.start()

    def freeze_worker(self, rng):
        holders = [int(row[0].split()[-2]) for row in self.product.sql("SELECT holder FROM crawls_host") if row[0]]
        workers = self.pids(" crawl")
        pid = rng.choice([pid for pid in workers if pid in holders] or workers)
        signal_quietly(pid, signal.SIGSTOP)
        time.sleep(LEASE_SECONDS + 2.5)
        signal_quietly(pid, signal.SIGCONT)

    def kill_embedder(self, rng):
        signal_quietly(self.pids(" embed")[0], signal.SIGKILL)

    def restart_cluster(self, rng):
        self.cluster.kill()
        self.cluster.start()

    def restart_mysql(self, rng):
        self.database.kill()
        self.database.start()

    def restart_broker(self, rng):
        self.broker.kill()
        time.sleep(rng.random())
        self.broker.start()

    def flush_broker(self, rng):
        if self.broker:
            subprocess.run(["redis-cli", "-p", str(self.broker.port), "flushall"], check=True, capture_output=True)
        for message in self.product.folder.glob("data/broker/*.msg"):
            message.unlink(missing_ok=True)

    def deliver_twice(self, rng):
        calls = f"from crawls.engine import wake; [wake.send('crawls.crawl', {self.crawl} - n // 4) for n in range(6)]"
        self.product.run("shell", "--no-imports", "-c", calls)


def signal_quietly(pid, number):
    with suppress(ProcessLookupError):
        os.kill(pid, number)


@contextmanager
def harness(folder, opensearch=""):
    with ExitStack() as stack:
        database = broker = None
        if mysqld := os.environ.get("TEST_MYSQLD"):
            base = [mysqld, "--no-defaults", f"--user={getpass.getuser()}", f"--datadir={folder}/mysql"]
            subprocess.run([*base, "--initialize-insecure"], check=True, capture_output=True)
            database = Service(*base, "--bind-address=127.0.0.1", "--port={port}", "--socket=m.sock", "--mysqlx=0")
            stack.callback(database.kill)
            broker = Service("redis-server", "--bind", "127.0.0.1", "--port", "{port}", "--save", "")
            stack.callback(broker.kill)
            product = Product(folder, f"mysql://root@127.0.0.1:{database.port}/", f"redis://127.0.0.1:{broker.port}")
        else:
            product = Product(folder)
        cluster = Service(opensearch, "{port}", f"{folder}/opensearch") if opensearch else None
        if cluster:
            stack.callback(cluster.kill)
            product.env["WEBCRAWL_SEARCH_URL"] = f"http://127.0.0.1:{cluster.port}/faults"
        stack.callback(product.close)
        sites = [Server({"*": answer}) for _ in range(2)]
        for site in sites:
            stack.callback(site.close)
        try:
            yield Harness(product, sites, database, broker, cluster)
        except BaseException:
            for process in product.processes:
                print(process.errors.read_text()[-3000:], end="")
            raise
