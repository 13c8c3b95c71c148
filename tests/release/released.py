"""The committed fixture: what the release stored, and what it said about that."""

import json
import shutil
from pathlib import Path

from tests.release import dumps

COMMIT = "91c4a4a"
FOLDER = Path(__file__).parent / "fixture"
PASSWORD = "a test password"
# In the order in which they were made, which gives their ids.
SITE_IDS = {"shop": 1, "news": 2, "hr": 3, "archive": 4, "wiki": 5, "market": 6}


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


class Released:
    """The files for the product's kind of database. Ids and times differ between the two."""

    def __init__(self, product):
        self._product = product
        self.folder = FOLDER / ("mysql" if product.server else "sqlite")

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def write(self, name, text):
        self.folder.mkdir(exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def install_secret_key(self):
        (self._product.folder / "data").mkdir()
        shutil.copy(FOLDER / "secret-key", self._product.folder / "data")

    def install(self):
        """Leave the product as the release left it. Its next command upgrades it."""
        self.install_secret_key()
        dumps.load(self._product, self.read("dump.sql"))
        # The fixture grows older, and its earlier versions must not be pruned for that.
        self._product.env["WEBCRAWL_KEEP_DAYS"] = "36500"

    def token(self, username):
        return json.loads(self.read("tokens.json"))[username]

    def answers(self):
        """What the release's API told the admin, by path."""
        return dict(json_lines(self.read("answers.jsonl")))
