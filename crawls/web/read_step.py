"""The read step, as a child process does it: one `ReadJob` goes in, and one `Reading` comes out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from crawls.web import file_types, urls
from crawls.web.links import LinkPolicy
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.read import content, extract, folders, memos, missing_ids, pictured
from crawls.web.scrape import apply, fields
from crawls.web.scrape.fields import Scraper
from crawls.web.scrape.rules import Rule
from crawls.web.trail import EMPTY, Kind, Trail
from crawls.web.types import Memo, Reading, Source
from crawls.web.why import Why


class ReadJob(NamedTuple):
    source: Source
    policy: LinkPolicy
    rules: Sequence[Rule] = ()
    trail: Trail = EMPTY
    # What the server gave for asking whether the page has changed.
    memo: Memo = Memo()


def read_page(job: ReadJob) -> Reading:
    """Raises NoPage."""
    source = job.source
    if lookup := job.trail.lookup:
        wanted = [field for field in job.rules[lookup.rule].fields if field.name in lookup.fields]
        return fields.answer(source, wanted)
    if job.trail.kind == Kind.SCRIPT:
        return extract.of_script(source, job.trail.base, job.policy)
    if job.trail.kind == Kind.PICTURE:
        return pictured.of_picture(source, job.trail.base)
    if urls.is_in_folder(source.url) and source.content_type == file_types.FOLDER:
        return folders.read(source, job.policy)
    if job.rules and not file_types.is_document(source.body, source.content_type):
        reading = _read_under_rules(job)
    else:
        reading = extract.read(source, job.policy)
    if job.trail.sitemap and reading.outcome != Outcome.SITEMAP:
        raise NoPage(Outcome.NOT_A_PAGE, Why.NOT_A_SITEMAP())
    if urls.is_in_folder(source.url):
        reading = without_links(reading)
    return memos.noted(reading, job.memo)


def without_links(reading: Reading) -> Reading:
    """For a file in a folder or an archive. Only the listing leads to further files."""
    if reading.outcome == Outcome.REDIRECTED:
        return Reading(Outcome.NOT_A_PAGE, reading.reason)
    is_html = reading.content is not None and reading.content.media_type == "text/html"
    # A web page's remarks are all about its links.
    return replace(reading, links=[], redirect=None, reason="" if is_html else reading.reason)


def _read_under_rules(job: ReadJob) -> Reading:
    scraper = Scraper(job.source)
    if scraper.is_json:
        content.check_miss(job.source, scraper.text)
        missing_ids.check_json(job.source, next(iter(scraper.data), None))
        reading = Reading(Outcome.READ, Why.IS_JSON())
    else:
        reading = extract.read(job.source, job.policy)
    pictures = [link for link in reading.links if link.kind == Kind.PICTURE]
    others = [link for link in reading.links if link.kind != Kind.PICTURE]
    ruled = apply.rules_to(replace(reading, links=others), scraper, job.rules, job.trail, job.policy)
    if scraper.is_json and job.source.is_of_an_id and not ruled.records:
        # It counts as a miss, and removes nothing: the server may only be refusing for the moment.
        raise NoPage(Outcome.NOT_A_PAGE, Why.JSON_GIVES_NO_RECORD())
    return replace(ruled, links=[*ruled.links, *pictures]) if ruled.content else ruled
