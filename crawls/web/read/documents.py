"""From a file's bytes to a `Document`: calling its reader, and saying why that failed."""

from crawls.web import file_types
from crawls.web.formats.document import Document as Document
from crawls.web.markup.disposition import file_name as file_name
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.read import naming
from crawls.web.why import Why

_EMPTY_ZIP = b"PK\x05\x06"


def read(body: bytes, content_type: str = "", name: str = "", keeps_scans: bool = False) -> Document:
    """Raises NoPage. Unless it `keeps_scans`, a file that has nothing but scanned pages is unreadable."""
    if not body or body.startswith(_EMPTY_ZIP):
        raise NoPage(Outcome.UNREADABLE, Why.FILE_EMPTY())
    # Most crawls meet no document, and should not wait for the readers' libraries.
    from crawls.web.formats import readers

    try:
        if (start := file_types.signed_start(body)) is None:
            kind, document = readers.read_unsigned(body, content_type, name)
        else:
            kind, document = readers.read_signed(body[start:])
    except (NoPage, MemoryError, ImportError):
        raise
    except BaseException as error:  # Each library has errors of its own, and a panic in Rust is no Exception.
        if isinstance(error, KeyboardInterrupt):
            raise
        is_encrypted = readers.SAYS_ENCRYPTED.search(str(error)) or "EncryptedPackage".encode("utf-16-le") in body
        raise NoPage(Outcome.UNREADABLE, Why.ENCRYPTED() if is_encrypted else Why.FILE_DAMAGED()) from None
    if not document.puredata.strip() and not (keeps_scans and document.scanned_leaves):
        raise NoPage(Outcome.UNREADABLE, Why.IS_A_SCAN() if document.scanned_leaves else Why.NO_TEXT())
    document.title = naming.own_title(document.title)
    document.media_type = file_types.BY_NAME[kind].media_type
    return document
