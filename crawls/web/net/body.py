"""How much of an answer's body is downloaded, whatever the scheme."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from crawls.web import file_types
from crawls.web.net.messages import MB
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why


@dataclass(frozen=True)
class BodyLimits:
    max_bytes: int
    # Whether a body with this Content-Type is of any use.
    wanted: Callable[[str], bool]
    # Whether a body over the limit is shortened, rather than refused.
    cut: bool
    # A document may be this large, whatever type it is said to have. With 0, documents are nothing special.
    document_bytes: int
    # The same for a sitemap or a feed.
    sitemap_bytes: int = 0

    def download(self, chunks: Iterator[bytes], content_type: str, length: int | None, name: str = "") -> bytes:
        """`length` and the file's `name` are as announced. Raises NoPage as soon as the body is clearly of no use."""
        is_wanted = self.wanted(content_type)
        may_be_document = bool(self.document_bytes) and (is_wanted or file_types.may_be_document(content_type, name))
        head = next(chunks, b"") if is_wanted or may_be_document else b""
        is_document = may_be_document and file_types.is_document(head, content_type, name)
        if not is_document and not is_wanted:
            raise NoPage(Outcome.NOT_A_PAGE, Why.UNWANTED_TYPE(media_type=content_type[:100]))

        is_sitemap = self.sitemap_bytes > self.max_bytes and file_types.begins_as_sitemap(head)
        limit = self.document_bytes if is_document else self.sitemap_bytes if is_sitemap else self.max_bytes
        is_announced_too_large = (length or 0) > limit and not self.cut
        parts = [head]
        size = len(head)
        while size <= limit and not is_announced_too_large and (chunk := next(chunks, None)) is not None:
            parts.append(chunk)
            size += len(chunk)
        if is_announced_too_large or (size > limit and not self.cut):
            if is_sitemap:
                raise NoPage(Outcome.TOO_LARGE, Why.SITEMAP_TOO_LARGE())
            flag = "--max-document-size" if is_document else "--max-size"
            raise NoPage(Outcome.TOO_LARGE, Why.BODY_TOO_LARGE(megabytes=limit / MB, flag=flag))
        return b"".join(parts)[:limit]
