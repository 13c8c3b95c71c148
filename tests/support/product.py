"""The product as a user runs it: real processes, with a data folder and a database of their own."""

import json
import os
import re
import secrets
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import urlopen

ROOT = Path(__file__).parents[2]


def mysql(url, statement, database=None):
    import MySQLdb

    parts = urlsplit(url)
    login = {
        "host": parts.hostname,
        "port": parts.port or 3306,
        "user": parts.username,
        "password": parts.password or "",
    }
    with closing(MySQLdb.connect(**login, database=database or "", charset="utf8mb4", autocommit=True)) as connection:
        cursor = connection.cursor()
        cursor.execute(statement)
        return list(cursor.fetchall())


class Product:
    def __init__(self, folder, database_server="", broker=""):
        self.folder = folder
        self.processes = []
        self.server = database_server
        self.database = f"webcrawl_test_{secrets.token_hex(6)}"
        self.env = {k: v for k, v in os.environ.items() if k != "DJANGO_SETTINGS_MODULE"}
        self.env |= {"WEBCRAWL_DATA_DIR": str(folder / "data"), "DATABASE_URL": "", "CELERY_BROKER_URL": broker}
        if self.server:
            mysql(self.server, f"CREATE DATABASE {self.database} CHARACTER SET utf8")
            self.env["DATABASE_URL"] = urlsplit(self.server)._replace(path=f"/{self.database}").geturl()

    def start(self, *words, program=(ROOT / "manage.py",), **env):
        """Standard error goes to a file, so that a full pipe never blocks the process."""
        errors = self.folder / f"stderr-{len(self.processes)}"
        with errors.open("w") as file:
            process = subprocess.Popen(
                [sys.executable, *program, *map(str, words)],
                cwd=self.folder,
                env=self.env | {"PYTHONPATH": str(ROOT)} | env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=file,
                text=True,
            )
        process.errors = errors
        self.processes.append(process)
        return process

    def run(self, *words, typed="", status=0, **env):
        process = self.start(*words, **env)
        out = process.communicate(typed, timeout=1800)[0]
        done = subprocess.CompletedProcess(words, process.returncode, out, process.errors.read_text())
        assert done.returncode == status, done.stderr
        return done

    def serve(self, command="serve", **env):
        process = self.start(command, "--port", 0, **env)
        first = process.stdout.readline()
        assert "http://" in first, process.errors.read_text()
        self.address = re.search(r"http://[^/\s]+", first)[0]
        return process

    def get(self, path):
        with urlopen(self.address + path, timeout=30) as response:
            return json.load(response)

    def api_search(self, words):
        return self.get(f"/api/search?limit=100&q={quote(words)}")

    def search(self, *words):
        return json.loads(self.run("search", "--json", *words).stdout)

    def sql(self, statement):
        if self.server:
            return mysql(self.server, statement, self.database)
        with closing(sqlite3.connect(self.folder / "data/webcrawl.sqlite3", timeout=30, isolation_level=None)) as db:
            return db.execute(statement).fetchall()

    def close(self):
        for process in self.processes:
            process.send_signal(signal.SIGCONT)
            process.terminate()
        for process in self.processes:
            try:
                process.wait(15)
            except subprocess.TimeoutExpired:
                process.kill()
            process.stdout.close()
        if self.server:
            mysql(self.server, f"DROP DATABASE {self.database}")


def children(pid):
    """A process's children, by id, with their command lines."""
    listed = subprocess.run(["ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args="], capture_output=True, text=True).stdout
    rows = (line.split(None, 3) for line in listed.splitlines())
    return {int(row[0]): row[3] for row in rows if int(row[1]) == pid and not row[2].startswith("Z")}


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")
