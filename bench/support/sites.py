"""Real sites: manuals from Debian's packages, served by nginx on loopback."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from tests.support.waiting import free_port, wait_for

DATA = Path(__file__).parents[1] / "data"


class Manual(NamedTuple):
    package: str
    folder: str
    # For a site with no page that leads to the rest, the files that a generated start page links to.
    listed: str = ""


MANUALS = {
    "postgresql": Manual("postgresql-doc-15", "doc/postgresql-doc-15/html"),
    "python": Manual("python3.11-doc", "doc/python3.11/html"),
    "libreoffice": Manual("libreoffice-help-zh-cn", "libreoffice/help", "zh-CN/text/**/*.html"),
    "handbook": Manual("debian-handbook", "doc/debian-handbook/html", "*/index.html"),
    "openjdk": Manual("openjdk-17-doc", "doc/openjdk-17-jre-headless/api"),
    "linux": Manual("linux-doc-6.1", "doc/linux-doc-6.1/html"),
}


def unpacked(package: str) -> Path:
    target = DATA / package
    if not target.exists():
        DATA.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=DATA) as work:
            subprocess.run(["apt-get", "download", "-qq", package], cwd=work, check=True)
            subprocess.run(["dpkg-deb", "-x", next(Path(work).glob("*.deb")), Path(work, "files")], check=True)
            Path(work, "files").rename(target)
    return target / "usr/share"


def folder_of(name: str) -> Path:
    manual = MANUALS[name]
    folder = unpacked(manual.package) / manual.folder
    if manual.listed:
        paths = (quote(str(path.relative_to(folder))) for path in sorted(folder.glob(manual.listed)))
        (folder / "index.html").write_text("<title>All</title>" + "".join(f'<a href="{p}">.</a>\n' for p in paths))
    return folder


@contextmanager
def served(folder: Path) -> Iterator[str]:
    """Yields the folder's address."""
    port = free_port()
    with tempfile.TemporaryDirectory() as work:
        paths = " ".join(f"{kind}_temp_path {work};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        Path(work, "nginx.conf").write_text(
            f"daemon off; master_process off; pid {work}/pid; events {{}} http {{ include /etc/nginx/mime.types; "
            f"access_log off; {paths} server {{ listen 127.0.0.1:{port}; root {folder}; }} }}"
        )
        command = [shutil.which("nginx") or "/usr/sbin/nginx", "-c", f"{work}/nginx.conf", "-e", f"{work}/log"]
        with subprocess.Popen(command) as nginx:
            try:
                wait_for(port)
                yield f"http://127.0.0.1:{port}/"
            finally:
                nginx.terminate()
