"""Every site option, declared once. The browser's form and the command's flags are made from this."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from django import forms
from django.utils.translation import gettext_lazy as _

from crawls.options import checks, schedules
from crawls.options.fields import (
    CertificatesField,
    CheckedField,
    CookieFileField,
    DepthField,
    LinesField,
    RulesField,
    check_auth,
    check_browser,
    check_ids,
    check_ocr,
    check_user_agent,
)
from crawls.web import urls

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

WHAT, PACE, GETTING_IN, LIMITS = _("What to crawl"), _("Pace"), _("Getting in"), _("Limits")
FRESH, WALK = _("Keeping it fresh"), _("Walking ids")
ARTICLES = _("Articles")
SCOPES = [("host", _("The start URL's host")), ("folder", _("Its folder")), ("domain", _("Its whole domain"))]


@dataclass(frozen=True)
class Spec:
    """How an option is asked for."""

    # The heading that it stands under, in the form and in the command's help.
    group: StrOrPromise | None
    field: forms.Field
    # What the command's help calls the flag's value. Empty for an option that has no flag.
    value_name: str
    # A short flag, such as "-d".
    short: str
    # Stored encrypted, and never shown.
    secret: bool


def option(
    default: Any,
    group: StrOrPromise | None,
    form_field: forms.Field,
    label: StrOrPromise,
    help_text: StrOrPromise,
    value_name: str = "N",
    short: str = "",
    secret: bool = False,
) -> Any:
    form_field.label = label
    form_field.help_text = help_text
    form_field.required = False
    spec = Spec(group, form_field, value_name, short, secret)
    return field(default=default, repr=not secret, metadata={"spec": spec})


def whole(least: int, most: int) -> forms.Field:
    return forms.IntegerField(min_value=least, max_value=most)


def number(least: float, most: float) -> forms.Field:
    return forms.FloatField(min_value=least, max_value=most)


# fmt: off
@dataclass(frozen=True)
class Options:
    depth: int | None = option(
        2, None, DepthField(), _("Depth"),
        _("How many links away from the start to go. 0 is the start page alone; “all” has no limit. "
          "A folder is walked to its bottom unless you change this."), short="-d")

    scope: str = option(
        "host", WHAT, forms.ChoiceField(choices=SCOPES), _("Scope"),
        _("Links that lead outside it are not followed."), "folder|host|domain")
    max_pages: int | None = option(
        None, WHAT, whole(1, 10**9), _("Most pages"), _("Stop after this many pages."))
    allow: tuple[str, ...] = option(
        (), WHAT, LinesField(checks.check_pattern), _("Allow"),
        _("Follow only URLs that match one of these regular expressions."), "REGEX")
    deny: tuple[str, ...] = option(
        (), WHAT, LinesField(checks.check_pattern), _("Deny"),
        _("Follow no URL that matches one of these regular expressions."), "REGEX")
    ignore_param: tuple[str, ...] = option(
        (), WHAT, LinesField(), _("Ignored parameters"),
        _("Query parameters that do not change the page. Tracking and session ones are built in."), "NAME")
    sitemaps: bool = option(
        False, WHAT, forms.BooleanField(), _("Read sitemaps"),
        _("Those that robots.txt names, else /sitemap.xml."))
    follow_traps: bool = option(
        False, WHAT, forms.BooleanField(), _("Follow traps"),
        _("Do not cut repeating paths, endless calendars or multiplying queries."))
    whole_lists: bool = option(
        False, WHAT, forms.BooleanField(), _("Follow lists to their end"),
        _("A link to a list's next page adds no depth."))

    check_links: bool = option(
        False, WHAT, forms.BooleanField(), _("Check all links"),
        _("After each crawl, also try pictures, downloads, and links that are too deep or lead to other hosts."))

    render_when_needed: bool = option(
        False, WHAT, forms.BooleanField(validators=[check_browser]), _("Use a browser when needed"),
        _("Only for the pages that turn out to be built or paged by script."))
    render: bool = option(
        False, WHAT, forms.BooleanField(validators=[check_browser]), _("Render with a browser"),
        _("For every page, built by script or not. It is much slower."))
    wait_for: str = option(
        "", WHAT, CheckedField(checks.check_css), _("Wait for"),
        _("When rendering, a CSS selector that shows that the page is ready."), "CSS")
    ocr: bool = option(
        False, WHAT, forms.BooleanField(validators=[check_ocr]), _("Read scans"),
        _("Recognise the text of scanned PDFs, and of notices that are only a picture. It takes seconds a page."))
    embed_origin: tuple[str, ...] = option(
        (), WHAT, LinesField(checks.origin), _("Search box origins"),
        _("The addresses, such as https://example.com, whose pages may embed this public site's search."), "URL")

    article_selector: str = option(
        "", ARTICLES, CheckedField(checks.check_css), _("Article"),
        _("A CSS selector for a page's own text. Unless given, it is found by itself."), "CSS")
    headline_selector: str = option(
        "", ARTICLES, CheckedField(checks.check_css), _("Headline"), _("A CSS selector for the headline."), "CSS")
    date_selector: str = option(
        "", ARTICLES, CheckedField(checks.check_css), _("Date of publication"),
        _("A CSS selector for the article's date."), "CSS")
    leave_out: tuple[str, ...] = option(
        (), ARTICLES, LinesField(checks.check_css), _("Parts to leave out"),
        _("CSS selectors for what is no part of the article. Its words still find the page."), "CSS")

    rules: tuple[dict[str, Any], ...] = option((), None, RulesField(), _("Rules"), "", "")

    schedule: str = option(
        "", FRESH, CheckedField(schedules.normal), _("Schedule"),
        _("As “every 6 hours”, “daily 03:00” or “weekly mon 03:00”."), "WHEN")
    new_only_schedule: str = option(
        "", FRESH, CheckedField(schedules.in_minutes), _("Look for new pages"),
        _("As “every 10 minutes”. It fetches only the start pages, the listings and what is new on them."), "WHEN")
    ignore_changes: tuple[str, ...] = option(
        (), FRESH, LinesField(checks.check_css), _("Parts to ignore"),
        _("CSS selectors for what is no change, such as a clock or a view counter."), "CSS")

    ids: str = option(
        "", WALK, forms.CharField(validators=[check_ids]), _("Ids"),
        _("The numbers for {id} in a start URL, as 1-500. Unless given, from 1 until they run out."), "FROM-TO")
    max_misses: int = option(
        5, WALK, whole(1, 1000), _("Most misses"), _("With no last id, stop after this many missing ones in a row."))
    miss_text: str = option(
        "", WALK, forms.CharField(max_length=200), _("Text of a missing id"),
        _("Words or a regular expression that only the pages of missing ids have."), "TEXT")

    threads: int = option(
        10, PACE, whole(1, 200), _("Threads"), _("The most requests at once."), short="-t")
    timeout: float = option(
        20, PACE, number(0.1, 600), _("Timeout"), _("Seconds for a whole fetch."), "SECONDS", short="-o")
    delay: float | None = option(
        None, PACE, number(0, 3600), _("Delay"),
        _("Seconds between requests to a host. Unless given, 0.5 for public hosts and 0 for private ones."), "SECONDS")
    retries: int = option(
        2, PACE, whole(0, 10), _("Retries"), _("Further tries after a 5xx, a 429 or a connection error."))
    ignore_robots: bool = option(
        False, PACE, forms.BooleanField(), _("Ignore robots.txt"), _("And noindex. Only for a site that you run."))

    user_agent: str = option(
        "", GETTING_IN, forms.CharField(max_length=500, validators=[check_user_agent]), _("User-Agent"),
        _("Sent in place of the crawler's own."), "TEXT")
    auth: str = option(
        "", GETTING_IN, forms.CharField(validators=[check_auth]), _("HTTP Basic or Digest"),
        _("As user:password, for FTP too. Sent only to the site's own hosts."), "USER:PASSWORD", secret=True)
    login_url: str = option(
        "", GETTING_IN, CheckedField(urls.web_url), _("Sign-in page"), _("The address of its form."), "URL")
    login_field: tuple[str, ...] = option(
        (), GETTING_IN, LinesField(checks.check_field), _("Sign-in fields"),
        _("As name=value, by the names in the form."), "NAME=VALUE", secret=True)
    login_check: str = option(
        "", GETTING_IN, forms.CharField(max_length=200), _("Sign of success"),
        _("Text that shows after signing in. Unless given, the form must be gone."), "TEXT")
    header: tuple[str, ...] = option(
        (), GETTING_IN, LinesField(checks.check_header), _("Headers"),
        _("As Name: value. Sent only to the site's own hosts."), "HEADER", secret=True)
    cookie: tuple[str, ...] = option(
        (), GETTING_IN, LinesField(checks.cookie_pairs), _("Cookies"),
        _("For a CAPTCHA or single sign-on, sign in with your own browser. Press F12, choose Network, reload, "
          "and choose the page's request. Copy its Cookie header to here. Sent only to the site's own hosts."),
        "COOKIE", secret=True)
    cookie_file: str = option(
        "", GETTING_IN, CookieFileField(), _("cookies.txt"),
        _("Or sign in with your own browser, and save its cookies with a “cookies.txt” extension. "
          "Only those for this site are kept."), "FILE", secret=True)
    proxy: tuple[str, ...] = option(
        (), GETTING_IN, LinesField(checks.check_proxy), _("Proxies"),
        _("As http://host:port. When one fails, the next is used."), "URL", secret=True)
    ca_file: str = option(
        "", GETTING_IN, CertificatesField(), _("CA certificate"),
        _("The site's own certificate authority, in PEM form."), "FILE")
    insecure: bool = option(
        False, GETTING_IN, forms.BooleanField(), _("Skip TLS verification"), _("Accept any certificate."))
    old_tls: bool = option(
        False, GETTING_IN, forms.BooleanField(), _("Allow old TLS"), _("TLS 1.0 and 1.1, and weak ciphers."))

    max_size: float = option(
        10, LIMITS, number(0.001, 100), _("Body size"), _("The most MB in a body, after decompression."), "MB")
    max_redirects: int = option(
        20, LIMITS, whole(0, 100), _("Redirects"), _("The most redirects in a row."))
    max_url_length: int = option(
        4096, LIMITS, whole(20, 32_000), _("URL length"), _("The most characters in a URL."))
    max_links: int = option(
        50_000, LIMITS, whole(1, 1_000_000), _("Links on a page"), _("The most distinct links on a page."))
    max_turns: int = option(
        500, LIMITS, whole(0, 10_000), _("Turns of a list"),
        _("The most times that a browser presses “next” or scrolls on, for one address."))
    extract_seconds: float = option(
        4, LIMITS, number(0.1, 60), _("Time to read a page"),
        _("CPU seconds, and half as many again for each MB."), "SECONDS")
    extract_memory: int = option(
        512, LIMITS, whole(128, 4096), _("Memory to read a page"), _("In MB."), "MB")
    max_document_size: float = option(
        50, LIMITS, number(0.001, 500), _("Document size"), _("The most MB in a document or an archive."), "MB")
    document_seconds: float = option(
        30, LIMITS, number(0.1, 600), _("Time to read a document"),
        _("CPU seconds, and half as many again for each MB."), "SECONDS")
    document_memory: int = option(
        1024, LIMITS, whole(128, 8192), _("Memory to read a document"), _("In MB."), "MB")
    max_archive_files: int = option(
        2000, LIMITS, whole(1, 100_000), _("Files in an archive"), _("The most documents in a zip archive."))
    max_archive_size: float = option(
        500, LIMITS, number(0.001, 5000), _("Unpacked size"), _("The most MB in a zip archive's documents."), "MB")
    max_ocr_pages: int = option(
        500, LIMITS, whole(1, 10_000), _("Scanned pages"), _("The most pages of one file that are recognised."))
    # fmt: on

    @classmethod
    def load(cls, saved: dict[str, Any]) -> Options:
        values: dict[str, Any] = {key: tuple(val) if isinstance(val, list) else val for key, val in saved.items()}
        return cls(**values)

    @property
    def ignored_params(self) -> frozenset[str]:
        return frozenset(name.lower() for name in self.ignore_param)

    @property
    def uses_browser(self) -> bool:
        return self.render or self.render_when_needed

    @property
    def has_given_cookies(self) -> bool:
        in_a_header = any(line.partition(":")[0].strip().lower() == "cookie" for line in self.header)
        return bool(self.cookie or self.cookie_file or in_a_header)

    @property
    def has_session(self) -> bool:
        """Whether the crawl may be signed in, so that a sign-out link would do harm."""
        return bool(self.login_url) or self.has_given_cookies

    def chosen(self, secret: bool = False) -> dict[str, Any]:
        """The options that differ from their defaults: the secret ones, or all the others."""
        return {
            name: getattr(self, name)
            for name, spec in SPECS.items()
            if spec.secret == secret and getattr(self, name) != getattr(DEFAULTS, name)
        }


SPECS: dict[str, Spec] = {each.name: each.metadata["spec"] for each in fields(Options)}
DEFAULTS = Options()
# These say how to fetch, and not what, so a crawl that is taken up again can take the site's present ones.
FETCHING = (
    *(name for name, spec in SPECS.items() if spec.group in (PACE, GETTING_IN, LIMITS)),
    *("render", "render_when_needed", "wait_for", "ocr"),
)


def defaults_for(start_urls: Sequence[str]) -> Options:
    """A folder is walked to its bottom."""
    return Options(depth=None) if start_urls and all(map(urls.is_in_folder, start_urls)) else DEFAULTS


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_written(saved: dict[str, Any]) -> dict[str, Any]:
    """Saved options as a form or a site file has them. A depth with no limit is saved as None, and written as "all"."""
    if "depth" in saved and saved["depth"] is None:
        return saved | {"depth": "all"}
    return dict(saved)
