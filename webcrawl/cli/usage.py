"""What `webcrawl --help` shows."""

EXAMPLES = {
    "serve": ("Start everything; Ctrl-C stops it", "--port 8000"),
    "demo": ("The same, with a small site already crawled", ""),
    "crawl": ("Crawl a site and make it searchable", "example.com -d 3 --public"),
    "sites": ("List the sites; `crawl --site NAME` crawls one as it is saved", ""),
    "search": ("Search the stored pages", "图书馆 opening hours"),
    "explain": ("Say why a page is missing", "example.com/news/1.html"),
    "export": ("Write pages or records as JSONL, CSV or XLSX", "--records --format csv"),
    "import": ("Read a WARC file, an export or a webdata table", "site.warc.gz"),
    "reindex": ("Rebuild the search index", ""),
    "worker": ("Crawl for a server elsewhere", ""),
    "login": ("Print a one-time sign-in link", ""),
    "token": ("Print a new API token", ""),
}


def text(program: str) -> str:
    lines = [f"Usage: {program} COMMAND [--help]", ""]
    for name, (purpose, words) in EXAMPLES.items():
        lines += [f"  {name:9}{purpose}", f"           $ {program} {name} {words}".rstrip()]
    return "\n".join([*lines, "", f"Django's commands work too; `{program} help --commands` lists them all."])
