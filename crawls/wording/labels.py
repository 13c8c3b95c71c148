"""What each outcome is called in pages, logs and summaries."""

from django.utils import translation
from django.utils.translation import gettext_lazy as _

from crawls.web.outcomes import Outcome

# A visit that has no outcome yet.
QUEUED = ""

OUTCOMES = {
    QUEUED: _("Queued"),
    Outcome.STORED.value: _("Stored"),
    Outcome.CHANGED.value: _("Changed"),
    Outcome.UNCHANGED.value: _("Unchanged"),
    Outcome.DUPLICATE.value: _("Duplicate"),
    Outcome.REDIRECTED.value: _("Redirected"),
    Outcome.SITEMAP.value: _("Sitemap or feed"),
    Outcome.READ.value: _("Read, not stored"),
    Outcome.SCRIPT.value: _("Script, read for links"),
    Outcome.FOLDER.value: _("Folder"),
    Outcome.PICTURE.value: _("Picture, fetched for its text"),
    Outcome.CHECKED.value: _("Link works"),
    Outcome.GONE.value: _("No longer there"),
    Outcome.WRONG_GUESS.value: _("Guessed, and not there"),
    Outcome.NO_SUCH_ID.value: _("No such id"),
    Outcome.PAST_THE_WALK.value: _("Past the last id"),
    Outcome.NOINDEX.value: _("Marked noindex"),
    Outcome.SIGN_IN.value: _("Sign-in page"),
    Outcome.NOT_A_PAGE.value: _("Not a page"),
    Outcome.ROBOTS.value: _("Forbidden by robots.txt"),
    Outcome.OUT_OF_SCOPE.value: _("Out of scope"),
    Outcome.EXCLUDED.value: _("Excluded"),
    Outcome.TOO_DEEP.value: _("Too deep"),
    Outcome.TRAP.value: _("Cut as a trap"),
    Outcome.PAGE_LIMIT.value: _("Past the page limit"),
    Outcome.CANCELLED.value: _("Cancelled"),
    Outcome.HTTP_ERROR.value: _("HTTP error"),
    Outcome.DNS.value: _("Name not found"),
    Outcome.TLS.value: _("TLS error"),
    Outcome.TIMEOUT.value: _("Timed out"),
    Outcome.CONNECTION.value: _("Connection failed"),
    Outcome.PROXY.value: _("Proxy failed"),
    Outcome.PRIVATE_ADDRESS.value: _("Private address"),
    Outcome.BAD_REDIRECT.value: _("Bad redirect"),
    Outcome.ROBOTS_UNAVAILABLE.value: _("robots.txt unavailable"),
    Outcome.HOST_DOWN.value: _("Host down"),
    Outcome.TOO_LARGE.value: _("Too large"),
    Outcome.TOO_COMPLEX.value: _("Too complex to read"),
    Outcome.UNREADABLE.value: _("Unreadable document"),
    Outcome.UNAVAILABLE.value: _("File or folder unavailable"),
    Outcome.NOT_RENDERED.value: _("Not rendered"),
    Outcome.SIGN_IN_FAILED.value: _("Sign-in failed"),
    Outcome.ERROR.value: _("Error"),
}


def in_english(outcome: str) -> str:
    """For a text that is stored, whoever's request it is made in."""
    with translation.override(None):
        return str(OUTCOMES[outcome])
