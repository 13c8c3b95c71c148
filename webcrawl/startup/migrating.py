"""Bringing the database up to date before a command uses it."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection


def ensure() -> None:
    if _is_current():
        return
    # Imported here for start-up time: the database is nearly always up to date.
    from filelock import FileLock

    with FileLock(settings.WEBCRAWL_DATA_DIR / "migrate.lock"):
        if connection.vendor == "mysql":
            # Other machines may be starting too. The lock ends with the connection.
            connection.cursor().execute("SELECT GET_LOCK(MD5(DATABASE()), 600)")
        try:
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True, stdout=sys.stderr)
        finally:
            connection.close()


def _is_current() -> bool:
    """Compares names only, because loading the migrations would slow every command."""
    if "django_migrations" not in connection.introspection.table_names():
        return False
    with connection.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations")
        applied = set(cursor.fetchall())
    return all(
        (app.label, module.name) in applied
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([str(Path(app.path, "migrations"))])
    )


def use_utf8mb4(**kwargs: Any) -> None:
    """New tables take the database's character set, and three-byte utf8 fails at the first emoji."""
    if connection.vendor != "mysql":
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT @@character_set_database")
        [found] = cursor.fetchone()
        if found == "utf8mb4":
            return
        try:
            cursor.execute("ALTER DATABASE CHARACTER SET utf8mb4")
        except DatabaseError as error:
            message = f"The database's character set is {found}. As its admin, run ALTER DATABASE CHARACTER SET utf8mb4"
            raise CommandError(message) from error
