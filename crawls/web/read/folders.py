"""Reading a folder's listing, as the transports in `crawls.web.net` give it."""

import json
from dataclasses import replace
from urllib.parse import unquote_to_bytes

from crawls.web import links, names, urls
from crawls.web.links import Link, LinkPolicy
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.types import Reading, Source
from crawls.web.why import Why


def read(source: Source, policy: LinkPolicy) -> Reading:
    """The listing is JSON: the entries' escaped names, with a slash after each that is known to be a folder."""
    entries = json.loads(source.body)
    if len(entries) > policy.max_links:
        raise NoPage(Outcome.TOO_LARGE, Why.TOO_MANY_LINKS(limit=policy.max_links))
    # An FTP server may follow a link that leads in a circle. On this machine no link is followed.
    for_files = replace(policy, follow_traps=policy.follow_traps or urls.is_local(source.url))
    # Whoever allows only \.pdf$ means those in every folder.
    for_folders = replace(for_files, allow=())
    folder = source.url.removesuffix("/") + "/"
    found = [_link(folder, entry, for_folders if entry.endswith("/") else for_files) for entry in entries]
    return Reading(Outcome.FOLDER, Why.FOLDER_HAS(count=len(found)), links=found)


def _link(folder: str, entry: str, policy: LinkPolicy) -> Link:
    link = links.judge(folder + entry, policy)
    if names.is_hidden(names.decode(unquote_to_bytes(entry.removesuffix("/")))):
        return link._replace(outcome=Outcome.EXCLUDED, reason=Why.IS_HIDDEN())
    return link
