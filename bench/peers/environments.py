"""Each peer in a Python environment of its own, so that its dependencies do not change the product's."""

import subprocess
import sys
from pathlib import Path

from bench.support.sites import DATA


def spider_command(file_name: str) -> list[str | Path]:
    """The command that runs a spider of this folder."""
    return _command(file_name, "scrapy", "scrapy==2.19.*", "mysqlclient")


def trafilatura_command() -> list[str | Path]:
    return _command("trafilatura_articles.py", "trafilatura", "trafilatura==2.*", "lxml_html_clean")


def _command(file_name: str, program: str, *requirements: str) -> list[str | Path]:
    """It installs the program on first use."""
    venv = DATA / program
    if not (venv / "bin" / program).exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "-q", *requirements], check=True)
    return [venv / "bin/python", "-P", Path(__file__).with_name(file_name)]
