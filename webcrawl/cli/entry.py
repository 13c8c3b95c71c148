"""What every command has in common: a ready database, and one line rather than a traceback when there is none."""

import gc
import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, execute_from_command_line
from django.db import DatabaseError, InterfaceError, OperationalError, connection
from django.utils import translation

from crawls.terminal import plain
from webcrawl import __version__
from webcrawl.cli import usage
from webcrawl.startup import language, migrating
from webcrawl.startup.language import gettext as _

_MYSQL_UNKNOWN_DATABASE = 1049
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
    command = words[0]
    wants_help = "-h" in words or "--help" in words
    if command in ("--version", "version"):
        print(__version__)
        return
    if command == "crawl" and not wants_help and "--background" not in words:
        # Imported here for start-up time: no other command starts its child processes while Django loads.
        from crawls.web.sandbox import pool

        pool.start_early()
    if words in (["help"], ["--help"], ["-h"]):
        program = "./run" if sys.argv[0].endswith("manage.py") else "webcrawl"
        print(usage.text(program))
        return
    try:
        if command not in _NEED_NO_TABLES and not wants_help:
            django.setup()
            migrating.ensure()
        if command in usage.EXAMPLES and language.of_terminal() != "en":
            django.setup()
            translation.activate(language.of_terminal())
        execute_from_command_line()
        sys.stdout.flush()
        # The interpreter's last collections would take a tenth of a second.
        gc.freeze()
    except (DatabaseError, InterfaceError) as error:
        # The other kinds, such as IntegrityError, are faults of the program.
        is_unusable = type(error) in (DatabaseError, InterfaceError, OperationalError)
        if "--traceback" in words or not is_unusable:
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
    name = connection.settings_dict["NAME"]
    reason = str(error.args[-1]).rstrip(".")
    if connection.vendor != "mysql":
        return _("The database %(name)s cannot be used: %(why)s. Check WEBCRAWL_DATA_DIR.") % {
            "name": name,
            "why": reason,
        }
    host = connection.settings_dict["HOST"] or "localhost"
    is_missing = error.args[0] == _MYSQL_UNKNOWN_DATABASE
    advice = _("Make it with CREATE DATABASE `%s`.") % name if is_missing else _("Check DATABASE_URL.")
    said = _("The database %(name)s on %(host)s cannot be used: %(why)s.") % {"name": name, "host": host, "why": reason}
    return f"{said} {advice}"
