"""A page's HTML on its way into the browser, and on its way out."""

from dataclasses import replace

from crawls.web.markup import decoding
from crawls.web.net.messages import Response

# Where browsers do not know Python's name for an encoding.
_LABELS = {"cp932": "shift_jis", "cp949": "euc-kr", "cp874": "windows-874", "big5hkscs": "big5", "cp866": "ibm866"}
# Chromium works out such an element's direction again for each child that a script adds, which takes the square of a
# long list's length. Nothing is painted here, so the attribute has another name while the page is in the browser.
_AUTO_DIRECTION, _AUTO_DIRECTION_ASIDE = ' dir="auto"', ' webcrawl-dir="auto"'


def encoding_of(page: Response) -> str:
    return decoding.decode(page.headers.get("content-type"), page.body, page.url)[0]


def for_browser(page: Response) -> Response:
    """With its encoding declared, since Chromium does not guess UTF-8, and with no policy that stops our scripts."""
    encoding = encoding_of(page)
    headers = page.headers.copy()
    media_type = headers.get("content-type", "").partition(";")[0] or "text/html"
    headers["content-type"] = f"{media_type}; charset={_LABELS.get(encoding, encoding.replace('_', '-'))}"
    for name in ("content-security-policy", "content-disposition", "refresh", "link"):
        headers.discard(name)
    body = page.body.replace(_AUTO_DIRECTION.encode(), _AUTO_DIRECTION_ASIDE.encode())
    return replace(page, headers=headers, body=body)


def from_browser(page: Response, html: str) -> Response:
    """In the page's own encoding, because that decides how the queries of its links are sent."""
    encoding = encoding_of(page)
    if encoding.startswith("utf"):
        encoding = "utf-8"
    headers = page.headers.copy()
    headers["content-type"] = f"text/html; charset={_LABELS.get(encoding, encoding.replace('_', '-'))}"
    # Scripts can change a page whose HTML has not.
    headers.discard("etag")
    headers.discard("last-modified")
    body = html.replace(_AUTO_DIRECTION_ASIDE, _AUTO_DIRECTION).encode(encoding, "xmlcharrefreplace")
    return replace(page, headers=headers, body=body)
