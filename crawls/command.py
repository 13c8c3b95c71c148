"""What all of the product's commands share: they speak the active language, and so does argparse for them."""

import argparse
import sys
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.utils.translation import get_language, gettext, gettext_noop

from crawls.terminal import plain
from crawls.wording import reasons

# Python comes with no translation of these.
SAID_BY_ARGPARSE = (
    gettext_noop("usage: "),
    gettext_noop("options"),
    gettext_noop("positional arguments"),
    gettext_noop("show this help message and exit"),
    gettext_noop("%(prog)s: error: %(message)s\n"),
    gettext_noop("argument %(argument_name)s: %(message)s"),
    gettext_noop("unrecognized arguments: %s"),
    gettext_noop("the following arguments are required: %s"),
    gettext_noop("one of the arguments %s is required"),
    gettext_noop("expected one argument"),
    gettext_noop("invalid choice: %(value)r (choose from %(choices)s)"),
    gettext_noop("invalid %(type)s value: %(value)r"),
)


def spoken(text: object) -> str:
    """Safe for a terminal. A reason, or an error that was raised with one, is put into the active language."""
    return plain(reasons.with_flags(str(text)))


def program() -> str:
    """What someone types to run a command."""
    return "./run" if sys.argv[0].endswith("manage.py") else "webcrawl"


class Command(BaseCommand):
    requires_system_checks = ()
    # Django's own flags still work, and are left out of the help.
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color"),
    }
    # If so, a word such as -hot is no unknown flag, but a part of a query.
    takes_queries = False

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> Any:
        argparse._ = gettext  # type: ignore[attr-defined]
        parser = super().create_parser(program(), subcommand, allow_abbrev=not self.takes_queries, **kwargs)
        parser.description = gettext(self.help)
        if self.takes_queries:
            parse_flag = parser._parse_optional

            def parse_known_flag(word: str) -> Any:
                return parse_flag(word) if word.partition("=")[0] in parser._option_string_actions else None

            parser._parse_optional = parse_known_flag  # type: ignore[method-assign,assignment]
        return parser

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except CommandError as error:
            # Django would put the error's English class name before it.
            if (
                get_language() == "en"
                or not getattr(self, "_called_from_command_line", False)
                or options.get("traceback")
            ):
                raise
            self.stderr.write(gettext("Error: %s") % error)
            sys.exit(error.returncode)

    def say(self, text: object) -> None:
        """A remark, on standard error."""
        print(spoken(text), file=sys.stderr)
