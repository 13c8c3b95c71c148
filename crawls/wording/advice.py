"""What someone can do about each outcome."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from crawls.web.outcomes import PAGES, Outcome
from crawls.wording.labels import QUEUED

_RETRY = _("Once the site answers again, choose “Retry the failures” on the crawl's page.")

ADVICE: dict[Any, Any] = {
    QUEUED: _("The crawl has not reached it yet. Wait, or resume the crawl."),
    **dict.fromkeys(PAGES, _("It can be found.")),
    Outcome.DUPLICATE: _("One result stands for both; search finds that page."),
    Outcome.REDIRECTED: _("Look for the address that it leads to."),
    Outcome.SITEMAP: _("Its links are followed, but it is not a page itself."),
    Outcome.READ: _("To search it too, let its rule store the page."),
    Outcome.SCRIPT: _("Its links are followed, but it is not a page itself."),
    Outcome.FOLDER: _("Its files are read, but it is not a page itself."),
    Outcome.PICTURE: _("Its text belongs to the page that shows it."),
    Outcome.CHECKED: _("It was only tried, to see whether the link works."),
    Outcome.GONE: _("If it has moved, look for its new address."),
    Outcome.WRONG_GUESS: _("Only a script suggested this address, so no link is broken."),
    Outcome.NO_SUCH_ID: _("If the id exists, check --miss-text."),
    Outcome.PAST_THE_WALK: _("Raise --max-misses, or give --ids."),
    Outcome.NOINDEX: _("If you run the site, remove that mark or use --ignore-robots."),
    Outcome.NOT_A_PAGE: _("Only files with text are stored."),
    Outcome.ROBOTS: _("If you run the site, edit robots.txt or use --ignore-robots."),
    Outcome.OUT_OF_SCOPE: _("Widen --scope, or add it as a start URL."),
    Outcome.EXCLUDED: _("Change the site's patterns or rules to let it in."),
    Outcome.TOO_DEEP: _("Crawl again with a greater depth."),
    Outcome.TRAP: _("If these are real pages, crawl again with --follow-traps."),
    Outcome.PAGE_LIMIT: _("Raise --max-pages."),
    Outcome.CANCELLED: _("Crawl the site again."),
    Outcome.HTTP_ERROR: _("Check the link. If the error has passed, retry the failures."),
    Outcome.DNS: _("Check the name, and this server's DNS."),
    Outcome.TLS: _("Change the site's TLS options, then crawl again."),
    Outcome.PROXY: _("Check the site's proxies."),
    Outcome.PRIVATE_ADDRESS: _("Ask an admin."),
    Outcome.BAD_REDIRECT: _("If it works in a browser, the site may want a cookie or a sign-in."),
    **dict.fromkeys([Outcome.TIMEOUT, Outcome.CONNECTION, Outcome.ROBOTS_UNAVAILABLE, Outcome.HOST_DOWN], _RETRY),
    **dict.fromkeys([Outcome.TOO_LARGE, Outcome.TOO_COMPLEX], _("Raise that limit in the site's options.")),
    Outcome.UNREADABLE: _("The file's owner can save it again, with text and no password."),
    Outcome.UNAVAILABLE: _("Once the crawler can read it again, choose “Retry the failures” on the crawl's page."),
    Outcome.NOT_RENDERED: _("Check --wait-for, or raise --timeout."),
    Outcome.SIGN_IN: _("Give the site a sign-in under “Getting in”, with an account that may see the page."),
    Outcome.SIGN_IN_FAILED: _("Correct the sign-in in the site's options, then crawl again."),
    Outcome.ERROR: _("Fetch it again; if that fails too, see the worker's log."),
}
