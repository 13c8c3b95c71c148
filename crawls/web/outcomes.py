"""The ways in which a visit can end."""

from enum import StrEnum


class Outcome(StrEnum):
    STORED = "stored"
    CHANGED = "changed"
    UNCHANGED = "unchanged"

    DUPLICATE = "duplicate"
    REDIRECTED = "redirected"
    SITEMAP = "sitemap"
    READ = "read"
    SCRIPT = "script"
    FOLDER = "folder"
    PICTURE = "picture"
    CHECKED = "checked"
    GONE = "gone"
    WRONG_GUESS = "wrong_guess"
    NO_SUCH_ID = "no_such_id"
    PAST_THE_WALK = "past_the_walk"
    NOINDEX = "noindex"
    SIGN_IN = "sign_in"
    NOT_A_PAGE = "not_a_page"
    ROBOTS = "robots"
    OUT_OF_SCOPE = "out_of_scope"
    EXCLUDED = "excluded"
    TOO_DEEP = "too_deep"
    TRAP = "trap"
    PAGE_LIMIT = "page_limit"
    CANCELLED = "cancelled"

    HTTP_ERROR = "http_error"
    DNS = "dns"
    TLS = "tls"
    TIMEOUT = "timeout"
    CONNECTION = "connection"
    PROXY = "proxy"
    PRIVATE_ADDRESS = "private_address"
    BAD_REDIRECT = "bad_redirect"
    ROBOTS_UNAVAILABLE = "robots_unavailable"
    HOST_DOWN = "host_down"
    TOO_LARGE = "too_large"
    TOO_COMPLEX = "too_complex"
    UNREADABLE = "unreadable"
    UNAVAILABLE = "unavailable"
    NOT_RENDERED = "not_rendered"
    SIGN_IN_FAILED = "sign_in_failed"
    ERROR = "error"


PAGES = frozenset({Outcome.STORED, Outcome.CHANGED, Outcome.UNCHANGED})
FAILURES = frozenset(
    {
        Outcome.HTTP_ERROR,
        Outcome.DNS,
        Outcome.TLS,
        Outcome.TIMEOUT,
        Outcome.CONNECTION,
        Outcome.PROXY,
        Outcome.PRIVATE_ADDRESS,
        Outcome.BAD_REDIRECT,
        Outcome.ROBOTS_UNAVAILABLE,
        Outcome.HOST_DOWN,
        Outcome.TOO_LARGE,
        Outcome.TOO_COMPLEX,
        Outcome.UNREADABLE,
        Outcome.UNAVAILABLE,
        Outcome.NOT_RENDERED,
        Outcome.SIGN_IN_FAILED,
        Outcome.ERROR,
    }
)
# The HTTP errors that say that there is no such page, rather than that something went wrong.
GONE_STATUSES = (404, 410)


class NoPage(Exception):
    """A visit ends without a page. `transient` says that another try may go better."""

    def __init__(self, outcome: Outcome, reason: str, transient: bool = False) -> None:
        super().__init__(outcome, reason, transient)
        self.outcome = outcome
        self.reason = reason
        self.transient = transient
