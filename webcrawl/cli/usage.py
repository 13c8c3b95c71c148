"""What `webcrawl --help` shows."""

from typing import NamedTuple

from webcrawl.startup.language import gettext as _


def gettext_noop(english: str) -> str:
    """Marks a text for `makemessages`, without loading Django."""
    return english


class Example(NamedTuple):
    purpose: str
    arguments: str = ""


EXAMPLES = {
    "serve": Example(gettext_noop("Start everything; Ctrl-C stops it"), "--port 8000"),
    "demo": Example(gettext_noop("The same, with a small site already crawled")),
    "crawl": Example(gettext_noop("Crawl a site and make it searchable"), "example.com -d 3 --public"),
    "sites": Example(gettext_noop("List the sites; `crawl --site NAME` crawls one as it is saved")),
    "search": Example(gettext_noop("Search the stored pages"), "图书馆 opening hours"),
    "explain": Example(gettext_noop("Say why a page is missing"), "example.com/news/1.html"),
    "export": Example(gettext_noop("Write pages or records as JSONL, CSV or XLSX"), "--records --format csv"),
    "import": Example(gettext_noop("Read a WARC file, an export or a webdata table"), "site.warc.gz"),
    "reindex": Example(gettext_noop("Rebuild the search index")),
    "embed": Example(gettext_noop("Make the vectors for search by meaning")),
    "mcp": Example(gettext_noop("Let an AI agent search, on standard input and output")),
    "worker": Example(gettext_noop("Crawl for a server elsewhere")),
    "login": Example(gettext_noop("Print a one-time sign-in link")),
    "token": Example(gettext_noop("Print a new API token")),
}


def text(program: str) -> str:
    lines = [_("Usage: %s COMMAND [--help]") % program, ""]
    for name, example in EXAMPLES.items():
        lines.append(f"  {name:9}{_(example.purpose)}")
        lines.append(f"           $ {program} {name} {example.arguments}".rstrip())
    lines += ["", _("Django's commands work too; `%s help --commands` lists them all.") % program]
    return "\n".join(lines)
