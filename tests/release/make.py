"""Makes tests/release/fixture again, with the released code.

    python -m tests.release.make CHECKOUT MYSQL_URL

CHECKOUT is a checkout of the released commit. MYSQL_URL names a MySQL 8.4 where this may make a database of its own,
and `mysqldump` must be on the PATH. The files describe the release: never make them again to get a test to pass.
"""

import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from tests.release import contract
from tests.release.make_fixture import make_fixture
from tests.release.released import COMMIT, FOLDER, Released
from tests.release.web import Web
from tests.support.product import Product


class Release(Product):
    """The product, run from another checkout."""

    def __init__(self, checkout, folder, database_server):
        super().__init__(folder, database_server)
        self.checkout = checkout
        self.env = {name: value for name, value in self.env.items() if not name.startswith("WEBCRAWL_")}
        self.env |= {"WEBCRAWL_DATA_DIR": str(folder / "data"), "PYTHONDONTWRITEBYTECODE": "1"}

    def start(self, *words, program=None, **env):
        program = program or (self.checkout / "manage.py",)
        return super().start(*words, program=program, PYTHONPATH=str(self.checkout), **env)


@contextmanager
def release_in(checkout, database_server=""):
    with tempfile.TemporaryDirectory() as folder, closing(Release(checkout, Path(folder), database_server)) as release:
        yield release


def main(checkout, mysql_url):
    found = subprocess.check_output(["git", "describe", "--always", "--dirty", "--exclude=*"], cwd=checkout, text=True)
    if not found.startswith(COMMIT) or "dirty" in found:
        sys.exit(f"{checkout} is at {found.strip()}. It must be at {COMMIT}, with no edits.")
    for database_server in ("", mysql_url):
        with closing(Web()) as sites, release_in(checkout, database_server) as release:
            release.env |= sites.environment
            make_fixture(release, sites)
    with release_in(checkout) as release:
        Released(release).install()
        (FOLDER / "contract.txt").write_text(contract.as_text(contract.observe(release)), encoding="utf-8")
        listed = release.run(program=(Path(__file__).with_name("list_python_interface.py"),))
        (FOLDER / "python_interface.txt").write_text(listed.stdout, encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), sys.argv[2])
