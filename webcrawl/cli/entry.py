"""What every command has in common: a ready database, and one line rather than a traceback when there is none."""

import gc
import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, execute_from_command_line
from django.db import DatabaseError, InterfaceError, OperationalError, connection

from crawls.terminal import plain
from webcrawl import __version__
from webcrawl.cli import usage
from webcrawl.startup import migrating

_NEED_NO_TABLES = frozenset(
    {
        "help",
        "check",
        "migrate",
        "makemigrations",
        "showmigrations",
        "sqlmigrate",
        "dbshell",
        "makemessages",
        "compilemessages",
    }
)


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webcrawl.settings")
    # A terminal in GBK or ASCII cannot show every character that a site has.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    words = sys.argv[1:] or ["help"]
    if words[0] in ("--version", "version"):
        print(__version__)
        return
    if words[0] == "crawl" and not {"-h", "--help", "--background"} & set(words):
        from crawls.web.sandbox import pool

        pool.start_early()
    if words in (["help"], ["--help"], ["-h"]):
        print(usage.text("./run" if sys.argv[0].endswith("manage.py") else "webcrawl"))
        return
    try:
        if words[0] not in _NEED_NO_TABLES and not {"-h", "--help"} & set(words):
            django.setup()
            migrating.ensure()
        execute_from_command_line()
        sys.stdout.flush()
        # The interpreter's last collections would take a tenth of a second.
        gc.freeze()
    except (DatabaseError, InterfaceError) as error:
        if "--traceback" in words or type(error) not in (DatabaseError, InterfaceError, OperationalError):
            raise
        sys.exit(plain(_explain(error)))
    except (CommandError, ImproperlyConfigured) as error:
        sys.exit(plain(error))
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        os._exit(0)
    except KeyboardInterrupt:
        sys.exit(130)


def _explain(error: Exception) -> str:
    config, reason = connection.settings_dict, str(error.args[-1]).rstrip(".")
    if connection.vendor != "mysql":
        return f"The database {config['NAME']} cannot be used: {reason}. Check WEBCRAWL_DATA_DIR."
    mend = f"Make it with CREATE DATABASE `{config['NAME']}`." if error.args[0] == 1049 else "Check DATABASE_URL."
    return f"The database {config['NAME']} on {config['HOST'] or 'localhost'} cannot be used: {reason}. {mend}"
