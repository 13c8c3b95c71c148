"""The boxes that say by their tag or their name that they are no part of an article."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

from crawls.web.article.outline import Box

_TAGS = frozenset({"aside", "button", "figcaption", "footer", "nav", "select"})
_FOOTER_NAMES = frozenset({"footer", "site-footer", "contentinfo", "copyright"})


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{'|'.join(words.split())})(?![a-z])")


_COMMENTS = _any_word("comments? commentlist disqus replies respond pinglun")
_ASIDE = _any_word(r"sidebar side aside widgets? related\w* recommend\w* popular trending latest recent")
# An `aside` or a `footer` with such a name is a part of the text.
_NOTE = _any_word("notes? footnotes? warning caution tip admonition callout update correction")
_OTHER = _any_word(
    r"nav navbar navigation menu menubar breadcrumbs? crumbs? side-?bar rail widgets? footer foot masthead "
    r"banner contentinfo complementary copyright toolbar pagination pager "
    r"share sharing shares sharedaddy social "
    r"related\w* recommend\w* popular trending latest recent breaking more-\w+ read-?more teasers? "
    r"ads? advert\w* sponsor\w* promo\w* outbrain taboola newsletter subscri\w+ signup sign-up login "
    r"cookies? consent modal popup dialog "
    r"caption credits? byline author bio meta tags timestamp disclaimer gallery slideshow sr-only screen-reader-text"
)
# Blogs put a post's categories and tags among its classes, and layouts say what they have beside it.
_SAYS_NOTHING = re.compile(r"(?<!\S)(?:category|tag|author|has|with|no)[-_]\S+")


def is_comments(box: Box) -> bool:
    return _names_comments(box.names)


def is_aside(node: LexborNode) -> bool:
    """Whether it is about other pages, or holds what readers wrote."""
    box = Box(node, node.tag or "", None, 0)
    return box.tag in ("aside", "nav") or is_comments(box) or _matches(_ASIDE, box.names)


def is_furniture(box: Box) -> bool:
    return _names_furniture(box.tag, box.names)


def is_footer(box: Box) -> bool:
    return box.tag == "footer" or not _FOOTER_NAMES.isdisjoint(box.names.split())


@lru_cache(maxsize=8192)
def _names_comments(names: str) -> bool:
    return _matches(_COMMENTS, names)


@lru_cache(maxsize=8192)
def _names_furniture(tag: str, names: str) -> bool:
    return (tag in _TAGS and not _matches(_NOTE, names)) or _matches(_OTHER, names)


def _matches(pattern: re.Pattern[str], names: str) -> bool:
    return bool(pattern.search(_SAYS_NOTHING.sub("", names)))
