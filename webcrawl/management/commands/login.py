from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from crawls import command
from webcrawl import accounts


class Command(command.Command):
    help = gettext_noop("Print a link that signs someone in once, within a day, and lets them set a password.")

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", nargs="?", help=_("default: the first admin, who is made if there is none"))

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(accounts.link_for(self.user(options["username"])))

    def user(self, name: str | None) -> User:
        user = User.objects.filter(username=name, is_active=True).first() if name else accounts.first_admin()
        if user is None:
            raise CommandError(_("No active user is called “%s”.") % name)
        return user
