"""Scrapy in an environment of its own, so that its dependencies do not change the product's."""

import subprocess
import sys
from pathlib import Path

from bench.support.sites import DATA


def spider_command(file_name: str) -> list[str | Path]:
    """The command that runs a spider of this folder. It installs Scrapy on first use."""
    venv = DATA / "scrapy"
    if not (venv / "bin/scrapy").exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "-q", "scrapy==2.19.*", "mysqlclient"], check=True)
    return [venv / "bin/python", "-P", Path(__file__).with_name(file_name)]
