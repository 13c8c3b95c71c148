from typing import Any

from webcrawl.management.commands import login
from webcrawl.models import Token


class Command(login.Command):
    help = "Print a new API token. Its owner can revoke it on their account page."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(Token.issue(self.user(options["username"]), "command line"))
