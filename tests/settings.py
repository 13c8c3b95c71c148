"""The product's settings, kept away from whatever data and servers the developer's environment names."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith(("WEBCRAWL_", "CELERY_")) or name == "DATABASE_URL" or name.lower().endswith("_proxy"):
        del os.environ[name]
os.environ["WEBCRAWL_DATA_DIR"] = tempfile.mkdtemp(prefix="webcrawl-test-")
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
atexit.register(shutil.rmtree, os.environ["WEBCRAWL_DATA_DIR"], ignore_errors=True)

from webcrawl.settings import *  # noqa: E402, F403
from webcrawl.settings import DATABASES, WEBCRAWL_DATA_DIR  # noqa: E402

# Three-byte utf8 is the hardest database to start from. SQLite needs a file for threads to share it.
DATABASES["default"]["TEST"] = (
    {"CHARSET": "utf8"} if os.environ["DATABASE_URL"] else {"NAME": str(WEBCRAWL_DATA_DIR / "test.sqlite3")}
)
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
