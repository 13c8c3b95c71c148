"""Prints, as JSON, the commands, routes, API, site-file keys, tasks and settings of the code on PYTHONPATH.

It runs in a process of its own, so that the same script can describe the release. contract.py explains the terms.
"""

import dataclasses
import json
import os
import re
import runpy
from pathlib import Path
from unittest import mock

import django
from django.core.management import BaseCommand, get_commands, load_command_class
from django.urls import URLResolver, get_resolver

# A value for each variable, and the setting that it reaches if that has another name.
VARIABLES = {
    "DATABASE_URL": ("mysql://user@127.0.0.1/name", "DATABASES"),
    "CELERY_BROKER_URL": ("redis://127.0.0.1/0", None),
    "WEBCRAWL_SECRET_KEY": ("given", "SECRET_KEY"),
    "WEBCRAWL_URL": ("https://search.example.com", None),
    "WEBCRAWL_ALLOWED_HOSTS": ("a.example,b.example", "ALLOWED_HOSTS"),
    "WEBCRAWL_ALLOWED_NETWORKS": ("10.0.0.0/8", None),
    "WEBCRAWL_TIME_ZONE": ("Asia/Shanghai", "TIME_ZONE"),
    "WEBCRAWL_CRAWLS_PER_WORKER": ("5", None),
    "WEBCRAWL_LEASE_SECONDS": ("5", None),
    "WEBCRAWL_KEEP_DAYS": ("5", None),
    "WEBCRAWL_KEEP_CRAWLS": ("5", None),
    "WEBCRAWL_SEARCHES_PER_MINUTE": ("5", None),
    "WEBCRAWL_BROWSER": ("chrome", None),
    "WEBCRAWL_HOOKS": ("one,two", None),
    "WEBCRAWL_DEBUG": ("1", "DEBUG"),
}
FIXED_SETTINGS = ("SESSION_COOKIE_NAME", "LANGUAGE_COOKIE_NAME", "STATIC_URL", "WSGI_APPLICATION", "TASK_APP")


def compact(value):
    return json.dumps(value, separators=(",", ":"), default=str)


def commands():
    djangos = {(action.dest, str(action.choices)) for action in BaseCommand().create_parser("", "")._actions}
    for name, app in sorted(get_commands().items()):
        if app in ("webcrawl", "crawls", "search"):
            parser = load_command_class(app, name).create_parser("webcrawl", name)
            own = [action for action in parser._actions if (action.dest, str(action.choices)) not in djangos]
            yield f"command {name}", [*_arguments(own), *_flags(own), *_required_groups(parser)]


def _arguments(actions):
    for place, action in enumerate([each for each in actions if not each.option_strings], 1):
        yield f"argument{place}"
        if action.nargs in ("*", "+"):
            yield f"argument{place}:repeats"
        if action.nargs not in ("*", "?"):
            yield f"requires:argument{place}"


def _flags(actions):
    for action in actions:
        for flag in action.option_strings:
            if action.nargs in (0, "?"):
                yield flag
            if action.nargs != 0:
                yield from (f"{flag}={choice}" for choice in action.choices or [""])
            if type(action).__name__ == "_AppendAction":
                yield f"{flag}:repeats"
            if action.default:
                yield f"{flag}:default={action.default}"
            if action.required:
                yield f"requires:{flag}"


def _required_groups(parser):
    required = [group for group in parser._mutually_exclusive_groups if group.required]
    return [f"requires:choice{number}" for number in range(1, len(required) + 1)]


def routes(patterns=None, prefix="/", namespace=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + str(each.pattern)
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, path, f"{each.namespace}:" if each.namespace else namespace)
        elif apps := re.search(r"\(\?P<app_label>(.*?)\)", path):
            # The admin has one route for all its apps, which gains each new one.
            yield from ((f"route {path.replace(apps[0], app)}", [namespace + each.name]) for app in apps[1].split("|"))
        else:
            yield f"route {path}", [namespace + each.name] if each.name else []


def api_operations():
    from django.test import Client

    described = Client(SERVER_NAME="localhost").get("/api/openapi.json").json()
    schemas = described["components"]["schemas"]
    for path, operations in described["paths"].items():
        for method, operation in operations.items():
            name = f"{method.upper()} {path}"
            yield f"{name} takes", [*_parameters(operation, schemas), *_body(operation, schemas)]
            for status, response in sorted(operation["responses"].items()):
                keys = [key for key in _keys(_schema_of(response), schemas) if not key.startswith("requires:")]
                if int(status) < 400:
                    yield f"{name} answers {status}", keys
                else:
                    yield f"{name} refuses with", [f"{status}.{key}" for key in keys]


def _parameters(operation, schemas):
    given = operation.get("parameters", [])
    properties = {each["name"]: each["schema"] for each in given}
    required = [each["name"] for each in given if each.get("required")]
    return _keys({"properties": properties, "required": required}, schemas)


def _body(operation, schemas):
    if not (body := operation.get("requestBody")):
        return []
    required = ["body"] if body.get("required") else []
    return _keys({"properties": {"body": _schema_of(body)}, "required": required}, schemas)


def _schema_of(message):
    return message.get("content", {}).get("application/json", {}).get("schema", {})


def _keys(schema, schemas, path=""):
    if "$ref" in schema:
        schema = schemas[schema["$ref"].rpartition("/")[2]]
    yield from (f"{path}={choice}" for choice in schema.get("enum", ()))
    for inner in (*schema.get("anyOf", ()), *schema.get("allOf", ())):
        yield from _keys(inner, schemas, path)
    if "items" in schema:
        yield from _keys(schema["items"], schemas, path)
    for name, inner in schema.get("properties", {}).items():
        key = f"{path}.{name}" if path else name
        yield key
        if name in schema.get("required", ()):
            yield f"requires:{key}"
        yield from _keys(inner, schemas, key)


def site_file_keys():
    """The product lists the keys of a place when it refuses an unknown one."""
    from crawls import rule_checks, site_file

    yield "site file", _keys_offered(site_file.parse, "zzzz = 1")
    yield "site file rule", _keys_offered(rule_checks.check, [{"zzzz": 1}])
    yield "site file field", _keys_offered(rule_checks.check, [{"fields": {"name": {"zzzz": 1}}}])


def _keys_offered(check, given):
    try:
        check(given)
    except ValueError as refusal:
        return re.findall(r"\w+", str(refusal).partition("The keys are:")[2])
    return []


def option_defaults():
    from crawls.options import Options

    yield "option defaults", [f"{name}={compact(value)}" for name, value in dataclasses.asdict(Options()).items()]


def report_tables():
    from crawls import site_report

    for name, table in site_report.TABLES.items():
        yield f"report table {name}", list(table.columns)


def tasks():
    from webcrawl.celery import app

    app.loader.import_default_modules()
    for name in sorted(name for name in app.tasks if not name.startswith("celery.")):
        yield f"task {name}", [f"queue={app.amqp.router.route({}, name)['queue'].name}"]


def settings():
    for variable, (value, other_name) in VARIABLES.items():
        setting = other_name or variable
        default = _shown(_settings_with({})[setting])
        given = _shown(_settings_with({variable: value})[setting])
        yield f"variable {variable}", [f"default={default}", f"{value}={given}"]
    yield "variable WEBCRAWL_DATA_DIR", [f"default={_default_data_folder()}"]
    yield "settings", [f"{name}={_settings_with({})[name]}" for name in FIXED_SETTINGS]


def _settings_with(variables):
    # The default time zone is the machine's.
    base = {"WEBCRAWL_DATA_DIR": os.environ["WEBCRAWL_DATA_DIR"], "TZ": "Etc/UTC"}
    with mock.patch.dict(os.environ, base | variables, clear=True):
        return runpy.run_module("webcrawl.settings")


def _shown(value):
    if isinstance(value, dict):
        value = [value["default"]["ENGINE"], Path(value["default"]["NAME"]).name]
    return compact(value)


def _default_data_folder():
    from webcrawl import environment

    # Asking for the folder would otherwise make it, in the checkout.
    with mock.patch.dict(os.environ, WEBCRAWL_DATA_DIR=""), mock.patch.object(Path, "mkdir"):
        folder = environment.data_dir()
    in_checkout = Path(os.environ["PYTHONPATH"], "data").resolve()
    return "CHECKOUT/data" if folder == in_checkout else folder


def main():
    os.environ |= {"DJANGO_SETTINGS_MODULE": "webcrawl.settings", "TZ": "Etc/UTC"}
    django.setup()
    found = {}
    for part in (commands, routes, api_operations, site_file_keys, option_defaults, report_tables, tasks, settings):
        for subject, terms in part():
            found.setdefault(subject, []).extend(terms)
    print(json.dumps(found))


if __name__ == "__main__":
    main()
