"""Prints the public modules, classes, functions, methods and constants of the code on PYTHONPATH.

A module has a line, and what it defines is indented below it. `name=...` is an argument that may be left out.
"""

import ast
import dataclasses
import importlib
import inspect
import os
from inspect import Parameter
from pathlib import Path

import django

PACKAGES = ("crawls", "search", "webcrawl")
# Its fields are in the order of the form, so new ones go in between. They are only ever given by name.
BY_KEYWORD_ONLY = "crawls.options.Options"


def public_definitions(node):
    """From the source, because a module's namespace also holds what it imports."""
    definitions = (each for each in node.body if isinstance(each, ast.FunctionDef | ast.ClassDef))
    return [each for each in definitions if not each.name.startswith("_")]


def constants(source):
    assignments = (each for each in source.body if isinstance(each, ast.Assign | ast.AnnAssign))
    names = (node for each in assignments for node in ast.walk(each) if isinstance(node, ast.Name))
    assigned = (node.id for node in names if isinstance(node.ctx, ast.Store))
    # A single letter is a type variable.
    return [name for name in assigned if name.isupper() and len(name) > 1 and not name.startswith("_")]


def lines(owner, node, prefix=""):
    for definition in public_definitions(node):
        value = getattr(owner, definition.name)
        name = prefix + definition.name
        if isinstance(definition, ast.ClassDef):
            yield name + (arguments(value) if has_own_constructor(value, definition) else "")
            # Django takes a model's Meta away.
            methods = ast.Module([each for each in definition.body if isinstance(each, ast.FunctionDef)], [])
            yield from lines(value, methods, f"{name}.")
        else:
            yield name + (arguments(value) if callable(value) else "")


def has_own_constructor(cls, definition):
    """Inherited ones belong to Django or Python, and change with their versions."""
    defines_init = any(getattr(each, "name", "") == "__init__" for each in definition.body)
    return defines_init or dataclasses.is_dataclass(cls) or issubclass(cls, tuple)


def arguments(function):
    by_keyword = inspect.isclass(function) and f"{function.__module__}.{function.__name__}" == BY_KEYWORD_ONLY
    bare = []
    for each in inspect.signature(function).parameters.values():
        kind = Parameter.KEYWORD_ONLY if by_keyword else each.kind
        default = Parameter.empty if each.default is Parameter.empty else ...
        bare.append(Parameter(each.name, kind, default=default))
    return str(inspect.Signature(bare)).replace("=Ellipsis", "=...")


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "webcrawl.settings"
    django.setup()
    checkout = Path(os.environ["PYTHONPATH"])
    for path in sorted(path for package in PACKAGES for path in (checkout / package).rglob("*.py")):
        name = ".".join(path.relative_to(checkout).with_suffix("").parts).removesuffix(".__init__")
        if "._" not in name:
            print(name)
            source = ast.parse(path.read_bytes())
            for line in (*constants(source), *lines(importlib.import_module(name), source)):
                print(f"  {line}")


if __name__ == "__main__":
    main()
