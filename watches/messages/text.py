"""A report as plain text that fits a channel."""

import re
from collections.abc import Callable
from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from crawls.terminal import plain
from watches.messages.items import Contents, Item, origin_of, shortened
from watches.models import Report
from watches.notifier.jobs import Service

MOST_ITEMS = 100

_NAME_CHARS = 60
_HEADLINE_CHARS = 150
_LINE_CHARS = 700
# Even in a plain message, chats take these for a call to everyone, or for a link with other words.
_MENTION = re.compile(r"@(?=everyone|here|all|channel|room)|(?<![a-z\d/])@", re.I)


class Message(NamedTuple):
    title: str
    # One for each item, with its headline, its date and its address in the first lines.
    blocks: list[str]
    size: int
    # Of the screen that lists it all.
    link: str

    def fitted(self, service: Service) -> tuple[str, str]:
        """The title and the body. Chinese services count bytes, which is never less than characters."""
        defuse: Callable[[str], str] = _without_chat_markup if service.is_chat else str
        title = defuse(self.title)
        room = service.most_bytes - (0 if service.has_title else len(title.encode()) + 10)
        room -= len(self._last_line(shown=0).encode())
        blocks: list[str] = []
        for block in map(defuse, self.blocks):
            needed = len(block.encode()) + 2
            if needed > room:
                if not blocks and room > 2:
                    blocks.append(block.encode()[: room - 2].decode(errors="ignore"))
                break
            blocks.append(block)
            room -= needed
        return title, "\n\n".join([*blocks, self._last_line(len(blocks))])

    def _last_line(self, shown: int) -> str:
        if shown >= self.size:
            return self.link
        return _("And %(count)s more: %(link)s") % {"count": f"{self.size - shown:,}", "link": self.link}


def of(report: Report) -> Message | None:
    """None if nothing of it is left that its owner may see."""
    watch = report.watch
    name = shortened(plain(watch), _NAME_CHARS)
    if report.is_test:
        said = _("This is a test. The watch's messages will arrive here.")
        return Message(_("Webcrawl: a test of “%s”") % name, [said], 0, origin_of(watch) + watch.get_absolute_url())
    contents = Contents(report)
    if not contents.size:
        return None
    title = ngettext(
        "Webcrawl: %(count)s update for “%(name)s”", "Webcrawl: %(count)s updates for “%(name)s”", contents.size
    )
    blocks = list(map(_block, contents.items(contents.news[:MOST_ITEMS])))
    link = origin_of(watch) + report.get_absolute_url()
    return Message(title % {"count": f"{contents.size:,}", "name": name}, blocks, contents.size, link)


def _block(item: Item) -> str:
    headline = shortened(item.headline, _HEADLINE_CHARS)
    lines = [f"[{item.label}] {headline} ({item.day})", item.url, *(line[:_LINE_CHARS] for line in item.lines)]
    return "\n".join(filter(None, (plain(line).strip() for line in lines)))


def _without_chat_markup(text: str) -> str:
    return _MENTION.sub("@\u200b", text).replace("<", "＜").replace("](", "] (")
