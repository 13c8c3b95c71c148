import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from crawls import control
from crawls.engine import wake
from crawls.models import Worker
from crawls.sites import url_lists
from crawls.terminal import plain
from webcrawl.cli import flags, foreground, site_flags
from webcrawl.cli.crawl_log import LEVELS, CrawlLog


class Command(BaseCommand):
    help = "Crawl a site and make it searchable. The same command carries on after an interruption."
    requires_system_checks = ()
    suppressed_base_arguments = {
        "--version",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> Any:
        # Django has a -v of its own.
        return super().create_parser(prog_name, subcommand, conflict_handler="resolve", **kwargs)

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("start", nargs="*", metavar="URL", help="Where to start. Several make one site.")
        add("--site", metavar="NAME", help="Crawl this site as it is saved. Other flags change only what they name.")
        add("--name", help="What to call the site. Unless given, its address.")
        add("-u", "--url", action="append", default=[], help="A start URL.")
        add("--urls", type=Path, metavar="FILE", help="A file of start URLs.")
        add(
            "--config", type=Path, metavar="FILE", help="A site file: start URLs, options and rules. Flags override it."
        )
        add("-l", "--log", "--log-file", default="logSpider.log", metavar="FILE", help="Default: %(default)s.")
        add(
            "-v",
            "--verbosity",
            "--log-level",
            choices=LEVELS,
            default="normal",
            type=str.lower,
            help="What to log: errors; errors and progress (the default); every URL too.",
        )
        add("--public", action="store_true", help="Let anyone search the site without signing in.")
        add("--group", action="append", default=[], metavar="NAME", help="Let only this group search it. Repeatable.")
        add("--unset", action="append", default=[], metavar="OPTION", help="Put an option back to its default.")
        add("--forget-credentials", action="store_true", help="Remove the site's saved credentials and proxies.")
        add("--background", action="store_true", help="Leave the crawl to the workers.")
        add("--restart", action="store_true", help="Begin anew, rather than carry on an unfinished crawl.")
        add("--new-only", action="store_true", help="Fetch only the listings and what is new on them.")
        add("--accept-changes", action="store_true", help="Apply even the changes that would be held.")
        flags.add_options(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        typed_urls = self._start_urls(given)
        log = None if given["background"] else CrawlLog(given["log"], given["verbosity"])
        site = site_flags.save(given, typed_urls, self._say)
        crawl, is_new = control.start(site, given["restart"], given["new_only"])
        if given["new_only"] and not crawl.is_new_only:
            self._say("--new-only needs a whole crawl to have finished, so this is a whole one.")
        if not is_new:
            self._say(f"Carrying on with crawl {crawl.pk}, at {crawl.stored:,} pages. --restart begins anew.")
        if log:
            with log:
                foreground.run(crawl, log, self.stdout.write, given["accept_changes"])
            return
        wake.crawl(crawl.pk)
        self.stdout.write(f"Crawl {crawl.pk} is queued: {crawl.get_absolute_url()}")
        if not Worker.objects.alive().filter(crawls=True).exists():
            self._say("No worker is running. The crawl begins when `serve` or `worker` is started.")

    def _start_urls(self, given: dict[str, Any]) -> list[str]:
        found = []
        for typed in (*given["start"], *given["url"]):
            listed = url_lists.parse(typed)
            if listed.problems:
                raise CommandError(plain(listed.problems[0]))
            found += listed.urls
        if given["urls"]:
            listed = url_lists.parse(flags.read_text(given["urls"], "--urls"))
            for problem in listed.problems:
                self._say(f"{given['urls']}: {problem}")
            found += listed.urls
            if not found and not given["config"]:
                raise CommandError("Give a start URL, as in: crawl example.com")
        if len(found) > url_lists.MAX_URLS:
            raise CommandError(f"--urls: give at most {url_lists.MAX_URLS:,} start URLs.")
        return list(dict.fromkeys(found))

    def _say(self, text: str) -> None:
        print(plain(text), file=sys.stderr)
