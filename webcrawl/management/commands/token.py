from typing import Any

from django.utils.translation import gettext_noop

from webcrawl.management.commands import login
from webcrawl.models import Token


class Command(login.Command):
    help = gettext_noop("Print a new API token. Its owner can revoke it on their account page.")

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(Token.issue(self.user(options["username"]), "command line"))
