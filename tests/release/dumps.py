"""A product's database as SQL text, and back. Only writing a MySQL dump needs a client program."""

import os
import re
import sqlite3
import subprocess
from contextlib import closing
from urllib.parse import urlsplit

_MYSQL_PREAMBLE = "ALTER DATABASE CHARACTER SET utf8mb4;\nSET foreign_key_checks = 0;\n"


def dump(product):
    if not product.server:
        with closing(_sqlite(product)) as database:
            return "".join(f"{statement}\n" for statement in database.iterdump())
    login = _login(product)
    # Other users of the machine can see a command line.
    environment = os.environ | {"MYSQL_PWD": login.pop("password")}
    where = [f"--{name}={value}" for name, value in login.items()]
    plainly = ["--compact", "--hex-blob", "--skip-extended-insert", "--default-character-set=utf8mb4"]
    command = ["mysqldump", "--no-defaults", *where, *plainly, product.database]
    text = subprocess.check_output(command, env=environment, encoding="utf-8")
    text = re.sub(r"(?m)^/\*!.*\n", "", text)
    # MariaDB does not know MySQL's default collation. Without the name, each server takes its own default.
    return _MYSQL_PREAMBLE + text.replace(" COLLATE=utf8mb4_0900_ai_ci", "")


def load(product, text):
    if not product.server:
        with closing(_sqlite(product)) as database:
            database.executescript(text)
        return
    import MySQLdb

    connection = MySQLdb.connect(**_login(product), database=product.database, charset="utf8mb4", autocommit=True)
    with closing(connection):
        cursor = connection.cursor()
        cursor.execute(text)
        # A statement's error is raised only when its result is read.
        while cursor.nextset():
            pass


def _sqlite(product):
    return sqlite3.connect(product.folder / "data/webcrawl.sqlite3")


def _login(product):
    parts = urlsplit(product.server)
    return {
        "host": parts.hostname,
        "port": parts.port or 3306,
        "user": parts.username,
        "password": parts.password or "",
    }
