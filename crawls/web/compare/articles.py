"""Whether two articles differ because their page was edited, or only because they were cut out of it differently."""

from collections import Counter
from typing import NamedTuple

from crawls.web.article import counters


class Texts(NamedTuple):
    """A page's columns of these names."""

    title: str
    puredata: str
    headline: str
    article: str


def is_edited(old: Texts, new: Texts) -> bool:
    """For articles whose digests differ. A line that both pages have is no edit, even if only one article has it."""
    old_own, new_own = _lines(old.headline, old.article), _lines(new.headline, new.article)
    if old_own == new_own:
        # Then they are in other rows, or under other headings.
        return True
    old_all, new_all = _lines(old.title, old.puredata), _lines(new.title, new.puredata)
    differing = (old_own - new_own) + (new_own - old_own)
    # A line that neither page has whole was put together, as a headline of two lines is.
    return any(old_all[line] != new_all[line] or not old_all[line] for line in differing)


def _lines(name: str, text: str) -> Counter[str]:
    return Counter(filter(None, map(counters.steady_part, [name, *text.split("\n")])))
