"""The site options as command-line flags."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from crawls.options import DEFAULTS, SPECS, Options, flag
from crawls.sites import site_file
from crawls.sites.forms import OptionsForm
from crawls.terminal import plain

MAX_FILE_BYTES = 10 * 1024 * 1024


def add_options(parser: ArgumentParser) -> None:
    groups = {title: parser.add_argument_group(str(title)) for title in {s.group: 0 for s in SPECS.values()} if title}
    for name, spec in SPECS.items():
        if not spec.value_name:
            continue
        default, text = getattr(DEFAULTS, name), str(spec.field.help_text)
        how: dict[str, Any] = {"metavar": spec.value_name}
        if isinstance(default, bool):
            how = {"action": "store_true", "default": None}
        elif isinstance(default, tuple):
            how["action"], text = "append", f"{text} Repeatable."
        elif default:
            text += f" Default: {default}."
        if name == "scope":
            how["type"] = str.lower
        names = [spec.short, flag(name)] if spec.short else [flag(name)]
        (groups[spec.group] if spec.group else parser).add_argument(*names, help=text, **how)


def read_site_file(path: Path) -> site_file.SiteFile:
    try:
        read = site_file.parse(read_text(path, "--config"))
    except ValueError as error:
        raise CommandError(plain(f"{path}: {error}")) from None
    if "-----BEGIN" not in str(read.values.get("ca_file", "-----BEGIN")):
        read.values["ca_file"] = read_text(path.parent / str(read.values["ca_file"]), "ca_file")
    return read


def options_from(given: dict[str, Any], under: dict[str, Any]) -> Options:
    return Options(**given_options(given, under))


def given_options(given: dict[str, Any], under: dict[str, Any]) -> dict[str, Any]:
    """The options that the flags name, over those that a site file names."""
    values = {name: given[name] for name in SPECS if given.get(name) is not None}
    if values.get("ca_file"):
        values["ca_file"] = read_text(Path(values["ca_file"]), "--ca-file")
    form = OptionsForm(under | values)
    if not form.is_valid():
        places = {name: flag(name) if name in values else f"{given['config']}: {name}" for name in form.errors}
        said = (f"{place.removesuffix(': rules')}: {form.errors[name][0]}" for name, place in places.items())
        raise CommandError(plain(" ".join(said)))
    return form.given()


def read_text(path: Path, name: str) -> str:
    from w3lib.encoding import html_to_unicode

    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise CommandError(plain(f"{name}: {path} cannot be read: {error.strerror}.")) from None
    if len(data) > MAX_FILE_BYTES:
        raise CommandError(f"{name}: the file is over {MAX_FILE_BYTES >> 20} MB.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise CommandError(f"{name}: this is a workbook or an archive. Save it as CSV or plain text.")
    return html_to_unicode(None, data)[1]
