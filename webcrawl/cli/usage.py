"""What `webcrawl --help` shows."""

from typing import NamedTuple


class Example(NamedTuple):
    purpose: str
    arguments: str = ""


EXAMPLES = {
    "serve": Example("Start everything; Ctrl-C stops it", "--port 8000"),
    "demo": Example("The same, with a small site already crawled"),
    "crawl": Example("Crawl a site and make it searchable", "example.com -d 3 --public"),
    "sites": Example("List the sites; `crawl --site NAME` crawls one as it is saved"),
    "search": Example("Search the stored pages", "图书馆 opening hours"),
    "explain": Example("Say why a page is missing", "example.com/news/1.html"),
    "export": Example("Write pages or records as JSONL, CSV or XLSX", "--records --format csv"),
    "import": Example("Read a WARC file, an export or a webdata table", "site.warc.gz"),
    "reindex": Example("Rebuild the search index"),
    "embed": Example("Make the vectors for search by meaning"),
    "mcp": Example("Let an AI agent search, on standard input and output"),
    "worker": Example("Crawl for a server elsewhere"),
    "login": Example("Print a one-time sign-in link"),
    "token": Example("Print a new API token"),
}


def text(program: str) -> str:
    lines = [f"Usage: {program} COMMAND [--help]", ""]
    for name, example in EXAMPLES.items():
        lines.append(f"  {name:9}{example.purpose}")
        lines.append(f"           $ {program} {name} {example.arguments}".rstrip())
    lines += ["", f"Django's commands work too; `{program} help --commands` lists them all."]
    return "\n".join(lines)
