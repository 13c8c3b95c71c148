"""Real processes, harmed at seeded moments of a crawl, must end with what an undisturbed crawl gives.

With TEST_MYSQLD, the path of a server program, it runs a MySQL and a Redis of its own, which it may restart.
"""

import getpass
import json
import os
import random
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

from tests.support.product import Product, children
from tests.support.server import Reply, Server, page, redirect
from tests.support.waiting import eventually, free_port, wait_for

LEASE_SECONDS = 3
PAGES = 70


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
    if number % 19 == 18:
        return Reply(status=404)
    body = page("a copy") if number % 23 == 22 else page(f"绿茶 page{number} word{number % 7}", *links)
    return Reply(body.replace("<p>", f"<p>{request.headers['Host']} "), wait=0.05 + random.random() / 5)


class Harness:
    def __init__(self, product, sites, database, broker):
        self.product, self.sites, self.database, self.broker = product, sites, database, broker
        product.env |= {"WEBCRAWL_LEASE_SECONDS": str(LEASE_SECONDS)}
        self.faults = [self.kill_worker, self.kill_indexer, self.kill_everything, self.freeze_worker]
        self.faults += [self.flush_broker, self.deliver_twice]
        self.faults += [self.restart_mysql, self.restart_broker] if database else []
        self.start()
        self.expected = self.outcome(self.begin("calm"))
        assert len(self.expected["pages"]) > 80

    def start(self):
        self.supervisors = [self.product.serve(), self.product.start("worker")]

    def begin(self, name):
        starts = (f"{site.url}{name}/0" for site in self.sites)
        said = self.product.run("crawl", *starts, "-d", 5, "-t", 4, "--public", "--background").stdout
        self.crawl = int(said.split()[1])
        return name

    def round(self, seed):
        """Returns the faults that struck while the crawl was open."""
        rng, struck = random.Random(seed), []
        name = self.begin(f"round{seed}")
        eventually(lambda: self.state() != "queued")
        for fault in rng.choices(self.faults, k=3):
            time.sleep(rng.random() * 0.8)
            if self.state() == "running":
                struck.append(fault.__name__)
            fault(rng)
        assert self.outcome(name) == self.expected, f"seed {seed}: {struck}"
        return struck

    def state(self):
        return self.product.sql(f"SELECT state FROM crawls_crawl WHERE id = {self.crawl}")[0][0]

    def outcome(self, name):
        sql = self.product.sql
        eventually(lambda: self.state() == "finished" and not sql("SELECT id FROM crawls_changedpage"), 120)
        [(site, counts, depths)] = sql(f"SELECT site_id, counts, depths FROM crawls_crawl WHERE id = {self.crawl}")
        visits = sql(f"SELECT outcome, COUNT(*) FROM crawls_visit WHERE crawl_id = {self.crawl} GROUP BY outcome")
        assert json.loads(counts) == dict(visits)
        pages = sql(f"SELECT url, depth, puredata FROM crawls_page WHERE site_id = {site}")
        answers = [self.product.get(f"/api/search?limit=100&site={site}&q={q}") for q in ("%E8%8C%B6", "word3", "copy")]
        found = [answer["results"] if answer["total"] <= 100 else [] for answer in answers]
        return {
            "pages": sorted((url.replace(name, ""), depth, text) for url, depth, text in pages),
            "counts": (json.loads(counts), json.loads(depths), [answer["total"] for answer in answers]),
            "found": [sorted(result["url"].replace(name, "") for result in results) for results in found],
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
def harness(folder):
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
        stack.callback(product.close)
        sites = [Server({"*": answer}) for _ in range(2)]
        for site in sites:
            stack.callback(site.close)
        try:
            yield Harness(product, sites, database, broker)
        except BaseException:
            for process in product.processes:
                print(process.errors.read_text()[-3000:], end="")
            raise
