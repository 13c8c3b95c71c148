from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from crawls import command, control
from crawls.command import spoken
from crawls.engine import wake
from crawls.models import Crawl, Site, Worker
from crawls.options import Options
from crawls.sites import saving, url_lists
from crawls.sites.edits import Edit
from crawls.web import urls
from crawls.web.scope import Scope
from webcrawl.cli import flags, foreground, site_flags
from webcrawl.cli.crawl_log import LEVELS, CrawlLog


class Command(command.Command):
    help = gettext_noop("Crawl a site and make it searchable. The same command carries on after an interruption.")

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> Any:
        # Django has a -v of its own.
        return super().create_parser(prog_name, subcommand, conflict_handler="resolve", **kwargs)

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("start", nargs="*", metavar="URL", help=_("Where to start. Several make one site."))
        add("--site", metavar="NAME", help=_("Crawl this site as it is saved. Other flags change only what they name."))
        add("--name", help=_("What to call the site. Unless given, its address."))
        add("-u", "--url", action="append", default=[], help=_("A start URL."))
        add("--urls", type=Path, metavar="FILE", help=_("A file of start URLs."))
        add(
            "--config",
            type=Path,
            metavar="FILE",
            help=_("A site file: start URLs, options and rules. Flags override it."),
        )
        add("-l", "--log", "--log-file", default="logSpider.log", metavar="FILE", help=_("Default: %(default)s."))
        add(
            "-v",
            "--verbosity",
            "--log-level",
            choices=LEVELS,
            default="normal",
            type=str.lower,
            help=_("What to log: errors; errors and progress (the default); every URL too."),
        )
        add("--public", action="store_true", help=_("Let anyone search the site without signing in."))
        add(
            "--group", action="append", default=[], metavar="NAME", help=_("Let only this group search it. Repeatable.")
        )
        add("--unset", action="append", default=[], metavar="OPTION", help=_("Put an option back to its default."))
        add("--forget-credentials", action="store_true", help=_("Remove the site's saved credentials and proxies."))
        add("--background", action="store_true", help=_("Leave the crawl to the workers."))
        add("--restart", action="store_true", help=_("Begin anew, rather than carry on an unfinished crawl."))
        add("--new-only", action="store_true", help=_("Fetch only the listings and what is new on them."))
        add("--page", metavar="URL", help=_("Fetch only this one page of the site."))
        add("--accept-changes", action="store_true", help=_("Apply even the changes that would be held."))
        flags.add_options(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        typed_urls = self._start_urls(given)
        log = None if given["background"] else CrawlLog(given["log"], given["verbosity"])
        site = site_flags.save(given, typed_urls, self.say)
        if given["page"]:
            crawl, is_new = self._fetch_now(site, given["page"]), True
        else:
            crawl, is_new = control.start(site, given["restart"], given["new_only"])
        if given["new_only"] and not given["page"] and not crawl.is_new_only:
            self.say(_("--new-only needs a whole crawl to have finished, so this is a whole one."))
        if not is_new:
            self.say(
                _("Carrying on with crawl %(id)d, at %(pages)s pages. --restart begins anew.")
                % {"id": crawl.pk, "pages": f"{crawl.stored:,}"}
            )
        if log:
            with log:
                foreground.run(crawl, log, self.stdout.write, given["accept_changes"])
            return
        wake.crawl(crawl.pk)
        self.stdout.write(_("Crawl %(id)d is queued: %(path)s") % {"id": crawl.pk, "path": crawl.get_absolute_url()})
        if not Worker.objects.alive().filter(crawls=True).exists():
            self.say(_("No worker is running. The crawl begins when `serve` or `worker` is started."))

    def _fetch_now(self, site: Site, typed: str) -> Crawl:
        try:
            url = urls.start_url(typed)
            if url in Scope(Options.load(site.saved_options).scope, site.start_urls):
                site = saving.apply(site, Edit(permit=[url]), None).site
            return control.fetch_now(site, url)
        except ValueError as error:
            raise CommandError(f"--page: {spoken(error)}") from None

    def _start_urls(self, given: dict[str, Any]) -> list[str]:
        found = []
        for typed in (*given["start"], *given["url"]):
            listed = url_lists.parse(typed)
            if listed.problems:
                raise CommandError(spoken(listed.problems[0]))
            found += listed.urls
        if given["urls"]:
            listed = url_lists.parse(flags.read_text(given["urls"], "--urls"))
            for problem in listed.problems:
                self.say(f"{given['urls']}: {spoken(problem)}")
            found += listed.urls
            if not found and not given["config"]:
                raise CommandError(_("Give a start URL, as in: crawl example.com"))
        if len(found) > url_lists.MAX_URLS:
            raise CommandError(_("--urls: give at most %s start URLs.") % f"{url_lists.MAX_URLS:,}")
        return list(dict.fromkeys(found))
