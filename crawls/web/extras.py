"""Heavy parts that are installed when they are first needed. `./run` names itself in a variable, and does that."""

import importlib
import importlib.util
import os
import subprocess

from crawls.web.why import Why

_INSTALLER_VARIABLE = "WEBCRAWL_INSTALLER"


def is_at_hand(module: str) -> bool:
    """Whether it is installed, or can be."""
    return importlib.util.find_spec(module) is not None or _INSTALLER_VARIABLE in os.environ


def install(name: str, module: str) -> None:
    """Install the extra unless its module is there. Raises ValueError."""
    if importlib.util.find_spec(module) is not None:
        return
    done = subprocess.run([os.environ[_INSTALLER_VARIABLE], "--install", name], capture_output=True, text=True)
    if done.returncode:
        errors = [line for line in done.stderr.splitlines() if line.startswith("ERROR")] or [done.stderr.strip()]
        raise ValueError(Why.EXTRA_NOT_INSTALLED(name=name, detail=errors[-1][:200]))
    importlib.invalidate_caches()
