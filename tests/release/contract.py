"""What users and their scripts rely on, as subjects with terms: "command reindex", or a JSON answer with its keys.

In the text, each line is `subject: term term …`. A term `name=value` is a value that the name takes, and `name=` takes
any. `requires:name` is an input that must be given.
"""

import csv
import json
from pathlib import Path

from tests.release.released import json_lines
from tests.release.web import OFFICE

_REQUIRES = "requires:"


def observe(product):
    """The contract of a product that holds the fixture."""
    product.run("reindex")
    declared = product.run(program=(Path(__file__).with_name("list_declarations.py"),))
    return json.loads(declared.stdout) | dict(_outputs(product))


def _outputs(product):
    for words in (["export"], ["export", "--records"], ["search", "图书馆"]):
        command = " ".join(words)
        rows = json_lines(product.run(*words, "--format", "jsonl").stdout)
        yield f"output of {command} --format jsonl", list(dict.fromkeys(key for row in rows for key in row))
        table = product.run(*words, "--format", "csv").stdout.removeprefix("\ufeff")
        yield f"output of {command} --format csv", next(csv.reader(table.splitlines()))
    for words in (["search", "图书馆"], ["explain", OFFICE + "news"]):
        answer = json.loads(product.run(*words, "--json").stdout)
        yield f"output of {words[0]} --json", list(dict.fromkeys(_keys(answer)))


def _keys(value, prefix=""):
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, prefix)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield prefix + key
            yield from _keys(inner, f"{prefix}{key}.")


def as_text(contract):
    return "".join(" ".join([f"{subject}:", *terms]) + "\n" for subject, terms in contract.items())


def from_text(text):
    lines = (f"{line} ".partition(": ") for line in text.splitlines())
    return {subject: terms.split() for subject, _, terms in lines}


def breaches(released, current):
    """What has gone, and what must now be given. Anything else may be added."""
    for subject, promised in released.items():
        if subject not in current:
            yield f"{subject} is gone"
            continue
        for term in promised:
            if term not in current[subject] and not term.startswith(_REQUIRES):
                yield f"{subject} has lost {term}"
        for term in current[subject]:
            if term not in promised and _binds_old_callers(term, promised):
                yield f"{subject} now {term}"


def _binds_old_callers(term, promised):
    """A required key inside a new object does not: they never send the object."""
    holder = term.removeprefix(_REQUIRES).rpartition(".")[0]
    return term.startswith(_REQUIRES) and (not holder or holder in promised)
