"""Words that a page shows apart, such as a name and its badge, but that its text has as one."""

import re

_MOST_PAIRS = 200
_INLINE = r"(?:a|b|code|em|font|i|label|small|span|strong|sub|sup|u)\b[^<>]{0,300}>"
# It starts with a plain character, which lets the search for it skip ahead quickly.
_TAGS_IN_A_WORD = re.compile(rf"<(?<=[A-Za-z0-9]{{3}}<)/?{_INLINE}(?:</?{_INLINE}){{0,8}}([A-Za-z0-9]{{3,40}})")
_LAST_WORD = re.compile(r"[A-Za-z0-9]+$")


def halves(html: str, puredata: str) -> str:
    """A line for each such word, with a space between its halves."""
    pairs: dict[tuple[str, str], None] = {}
    for match in _TAGS_IN_A_WORD.finditer(html):
        left = _LAST_WORD.search(html[max(0, match.start() - 40) : match.start()])
        pairs[left[0] if left else "", match[1]] = None
        if len(pairs) >= _MOST_PAIRS:
            break
    return "\n".join(f"{left} {right}" for left, right in pairs if left + right in puredata)
