from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError

from webcrawl import accounts


class Command(BaseCommand):
    help = "Print a link that signs someone in once, within a day, and lets them set a password."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", nargs="?", help="default: the first admin, who is made if there is none")

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(accounts.link_for(self.user(options["username"])))

    def user(self, name: str | None) -> User:
        user = User.objects.filter(username=name, is_active=True).first() if name else accounts.first_admin()
        if user is None:
            raise CommandError(f"No active user is called “{name}”.")
        return user
