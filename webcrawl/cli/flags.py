"""The site options as command-line flags."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.utils.translation import gettext as _

from crawls.command import spoken
from crawls.options import DEFAULTS, SPECS, Options, flag
from crawls.sites import site_file
from crawls.sites.forms import OptionsForm
from crawls.terminal import plain
from crawls.wording import details

MAX_FILE_BYTES = 10 * 1024 * 1024
# The options that are saved as the text of a file, each with what tells such a text from a path.
_FILE_OPTIONS = {"ca_file": "-----BEGIN", "cookie_file": "\t"}
_ZIP_START = b"PK\x03\x04"
_OLD_OFFICE_START = b"\xd0\xcf\x11\xe0"


def add_options(parser: ArgumentParser) -> None:
    titles = dict.fromkeys(spec.group for spec in SPECS.values() if spec.group)
    groups = {title: parser.add_argument_group(str(title)) for title in titles}
    for name, spec in SPECS.items():
        if not spec.value_name:
            continue
        spellings = [spec.short, flag(name)] if spec.short else [flag(name)]
        group = groups[spec.group] if spec.group else parser
        group.add_argument(*spellings, **_argument_settings(name))


def _argument_settings(name: str) -> dict[str, Any]:
    """A flag that is not given has the value None, whatever its option's default."""
    spec, default = SPECS[name], getattr(DEFAULTS, name)
    help_text = str(spec.field.help_text)
    if isinstance(default, bool):
        return {"help": help_text, "action": "store_true", "default": None}
    if isinstance(default, tuple):
        return {"help": _("%s Repeatable.") % help_text, "metavar": spec.value_name, "action": "append"}
    if default:
        help_text += " " + _("Default: %s.") % default
    return {"help": help_text, "metavar": spec.value_name, "type": str.lower if name == "scope" else None}


def read_site_file(path: Path) -> site_file.SiteFile:
    try:
        file = site_file.parse(read_text(path, "--config"))
    except ValueError as error:
        raise CommandError(f"{plain(path)}: {spoken(error)}") from None
    for name, sign_of_content in _FILE_OPTIONS.items():
        # It is the file's own text, or a path from the site file's folder.
        written = str(file.values.get(name, ""))
        if written and sign_of_content not in written:
            file.values[name] = read_text(path.parent / written, name)
    return file


def options_from(given: dict[str, Any], under: dict[str, Any]) -> Options:
    """As `given_options`, with defaults for the rest."""
    return Options(**given_options(given, under))


def given_options(given: dict[str, Any], under: dict[str, Any]) -> dict[str, Any]:
    """The options that the flags name, over those that a site file names."""
    from_flags = {name: given[name] for name in SPECS if given.get(name) is not None}
    for name in _FILE_OPTIONS:
        if from_flags.get(name):
            from_flags[name] = read_text(Path(from_flags[name]), flag(name))
    form = OptionsForm(under | from_flags)
    if form.is_valid():
        return form.given()
    problems = []
    for name, errors in form.errors.items():
        if name in from_flags:
            place = flag(name)
        elif name == "rules":
            # A mistake in the rules names its own place in the file.
            place = given["config"]
        else:
            place = f"{given['config']}: {name}"
        problems.append(f"{place}: {spoken(errors[0])}")
    raise CommandError(spoken(" ".join(problems)))


def read_text(path: Path, name: str) -> str:
    """`name` is the flag or key that gave the path."""
    # Imported here for start-up time: most commands are given no file.
    from w3lib.encoding import html_to_unicode

    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise CommandError(f"{name}: {cannot_be_read(path, error)}") from None
    if len(data) > MAX_FILE_BYTES:
        raise CommandError(f"{name}: " + _("the file is over %d MB.") % (MAX_FILE_BYTES >> 20))
    if data.startswith((_ZIP_START, _OLD_OFFICE_START)):
        raise CommandError(f"{name}: " + _("this is a workbook or an archive. Save it as CSV or plain text."))
    _encoding, text = html_to_unicode(None, data)
    return text


def cannot_be_read(path: Path, error: OSError) -> str:
    return plain(
        _("%(path)s cannot be read: %(why)s.") % {"path": path, "why": details.worded("detail", error.strerror)}
    )
