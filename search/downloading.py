"""Handing out a result that lies in a folder or on an FTP server, since no browser opens such an address."""

import io
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing
from typing import BinaryIO

from django.http import Http404, HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from crawls.engine.fetcher import client_for
from crawls.models import Page, Site, vault
from crawls.web import file_types, urls
from crawls.web.net.fetch import Fetcher
from crawls.web.net.file import FileTransport
from crawls.web.net.messages import MB, Request
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

# Each keeps a thread of the web server until the FTP server has sent all of the file.
_from_ftp = threading.BoundedSemaphore(2)
_WAIT_SECONDS = 1
_PIECE_BYTES = 64 * 1024


@require_GET
def file(request: HttpRequest, pk: int) -> HttpResponseBase:
    """The file as it is now. For one inside an archive, it is the archive."""
    visible = Page.objects.filter(site__in=Site.objects.visible_to(request.user))
    page = get_object_or_404(visible.only("site", "url", "title", "headline"), pk=pk)
    if not urls.is_in_folder(page.url):
        raise Http404
    url = urls.archive_of(page.url)
    try:
        content = _opened(page.site, url)
    except NoPage as failure:
        is_gone = failure.outcome in (Outcome.GONE, Outcome.EXCLUDED, Outcome.OUT_OF_SCOPE)
        context = {"page": page, "reason": failure.reason}
        return render(request, "search/no_file.html", context, status=404 if is_gone else 503)
    size = content.seek(0, io.SEEK_END)
    content.seek(0)
    name = "".join(filter(str.isprintable, urls.file_name(url)))
    headers = {
        "Content-Disposition": content_disposition_header(True, name) or "",
        "Content-Length": str(size),
        # It is crawled content, which must never run as a page of this server.
        "Content-Security-Policy": "sandbox; default-src 'none'",
        "Cache-Control": "private, no-cache",
    }
    return StreamingHttpResponse(_pieces(content, size), "application/octet-stream", headers=headers)


def _opened(site: Site, url: str) -> BinaryIO:
    """Raises NoPage."""
    try:
        options = site.options()
    except vault.WrongKey:
        raise NoPage(Outcome.ERROR, Why.OTHER_SECRET_KEY()) from None
    client = client_for(site, options)
    if urls.is_local(url):
        return FileTransport(client).open_file(url)
    if not client.folders:
        raise NoPage(Outcome.OUT_OF_SCOPE, Why.OUTSIDE_FOLDER())
    if not _from_ftp.acquire(timeout=_WAIT_SECONDS):
        raise NoPage(Outcome.ERROR, _("Too many downloads are running. Try again when one has ended."))
    try:
        with closing(Fetcher(client)) as fetcher:
            answer = fetcher.send(Request(url), int(max(options.max_document_size, options.max_size) * MB))
    finally:
        _from_ftp.release()
    if answer.headers["content-type"] == file_types.FOLDER:
        raise NoPage(Outcome.GONE, Why.NO_SUCH_FILE())
    # On disk, because a client may take long to read it.
    spooled = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    spooled.write(answer.body)
    return spooled


def _pieces(content: BinaryIO, size: int) -> Iterator[bytes]:
    with content:
        while piece := content.read(min(size, _PIECE_BYTES)):
            size -= len(piece)
            yield piece
