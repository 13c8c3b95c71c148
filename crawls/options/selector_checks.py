"""Checks of the selectors in rules, by the libraries that will run them. Each raises ValueError."""

from collections.abc import Callable
from typing import Any

from django.utils.translation import gettext as _

from crawls.options.checks import MAX_PATTERN
from crawls.web.scrape import rules


def check_css_or_xpath(written: str) -> None:
    if rules.is_xpath(written):
        check_xpath(written)
    else:
        check_css(written)


def check_css(written: str) -> None:
    if rules.is_xpath(written):
        advice = _("It looks like XPath; use xpath.")
    else:
        advice = _("Write it like h1::text or a::attr(href).")
    _try_on_empty_page(written, "CSS", advice, lambda page: page.css(written))


def check_xpath(written: str) -> None:
    advice = _("Write it like //h1/text(), and check its brackets and quotes.")
    _try_on_empty_page(written, "XPath", advice, lambda page: page.xpath(written))


def check_jmespath(written: str) -> None:
    # Imported here for start-up time: most sites have no rules.
    import jmespath

    advice = _('Write it like offers.price, [0].p or "@type".')
    _try_on_empty_page(written, "JMESPath", advice, lambda page: jmespath.compile(written))


def _try_on_empty_page(written: str, language: str, advice: str, select: Callable[[Any], object]) -> None:
    # Imported here for start-up time: most sites have no rules.
    from parsel import Selector

    try:
        if len(written) > MAX_PATTERN:
            raise ValueError
        select(Selector(text="<p>", type="html"))
    except Exception:  # The three libraries share no base class for a syntax error.
        message = _("“%(written).100s” is not %(language)s. %(mend)s")
        raise ValueError(message % {"written": written, "language": language, "mend": advice}) from None
