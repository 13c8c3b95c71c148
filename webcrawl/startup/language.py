"""The terminal's language, for what is said before Django is ready."""

import os
from functools import cache
from gettext import NullTranslations, translation
from pathlib import Path

# In gettext's order. The first that is set decides.
_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")


def of_terminal() -> str:
    """One of the setting LANGUAGES."""
    locale = next(filter(None, map(os.environ.get, _VARIABLES)), "")
    return "zh-hans" if locale.lower().startswith("zh") else "en"


def gettext(english: str) -> str:
    return _catalogue(of_terminal()).gettext(english)


@cache
def _catalogue(language: str) -> NullTranslations:
    return (
        NullTranslations()
        if language == "en"
        else translation("django", Path(__file__).parents[1] / "locale", ["zh_Hans"])
    )
