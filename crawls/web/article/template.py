"""A site's template: the lines that stand on many of its pages, and so belong to none of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile

from crawls.web import urls
from crawls.web.article.outline import length_of

TemplateLines = frozenset[str]

# A line belongs to the template if it is on this many pages, and on more than this share of them.
LEAST_PAGES = 4
LEAST_SHARE = 0.4
MOST_LINES = 1000
_LONGEST_LINE = 1000
# An article with this much of the template in it was not told from it.
_TOO_MUCH = 0.25
# In letters, as `length_of` counts them.
_LEAST_BOILERPLATE = 40


def lines_of(title: str, puredata: str) -> set[str]:
    return {title_line(title), *puredata.split("\n")}


def title_line(title: str) -> str:
    """A page's title as a template has it. No line of text has a line break, so none can be taken for it."""
    return f"title\n{title}"


def learn(pages: Iterable[set[str]]) -> list[str]:
    """From the lines of some pages, in any order."""
    counts: Counter[str] = Counter()
    total = 0
    for lines in pages:
        counts.update(lines)
        total += 1
    least = max(LEAST_PAGES, int(LEAST_SHARE * total) + 1)
    common = [line for line, count in counts.items() if count >= least and 0 < len(line) <= _LONGEST_LINE]
    commonest_first = sorted(common, key=lambda line: (-counts[line], line))
    return sorted(commonest_first[:MOST_LINES])


def shows_in(template: TemplateLines, title: str, headline: str, lines: Sequence[str]) -> bool:
    """Whether an article that was found without the template has parts of it. Only then is it looked for again."""
    if headline in template or (title_line(title) in template and headline in title):
        return True
    shared = template.intersection(lines)
    if not shared:
        return False
    at_the_ends = [*takewhile(shared.__contains__, lines), *takewhile(shared.__contains__, reversed(lines))]
    # A short line or two there, such as a greeting or a signature, belong to the text.
    if len(at_the_ends) >= 3 or any(length_of(line) >= _LEAST_BOILERPLATE for line in at_the_ends):
        return True
    return sum(map(len, shared)) >= _TOO_MUCH * sum(map(len, lines))


def digest_of_part(template: TemplateLines, title: str, puredata: str) -> int:
    """Of the template's lines that this page has. Its article depends on no others."""
    return urls.digest("\n".join(sorted(template & lines_of(title, puredata)))) or 1
