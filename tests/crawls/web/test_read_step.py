"""The read step alone, in this process."""

import parsel
import pytest

from crawls.web import file_types
from crawls.web.formats import readers
from crawls.web.links import LinkPolicy
from crawls.web.markup import text
from crawls.web.read_step import ReadJob, read_page
from crawls.web.scrape import rules
from crawls.web.types import Source
from tests.support import files


def read(html, saved_rules=(), **source):
    return read_page(ReadJob(Source("http://a.test/", html.encode(), **source), LinkPolicy(), rules.load(saved_rules)))


@pytest.fixture
def parsed(monkeypatch):
    """The names of the parsers that were run."""
    names = []
    lexbor, lxml = text.LexborHTMLParser, parsel.Selector
    monkeypatch.setattr(text, "LexborHTMLParser", lambda *args, **how: names.append("lexbor") or lexbor(*args, **how))
    monkeypatch.setattr(parsel, "Selector", lambda **how: names.append("lxml") or lxml(**how))
    return names


def test_a_page_is_parsed_once_with_ignored_parts_and_rules_for_its_links(parsed):
    reading = read("<p>tea</p><i>12:00</i><a href=/next>on</a>", [{"allow": ["next"]}], ignored_parts=("i",))
    assert reading.links[0].via.rule == 0
    assert parsed == ["lexbor"]


def test_all_the_selectors_of_all_the_rules_share_one_more_tree(parsed):
    fields = [{"name": "name", "css": "p::text"}, {"name": "time", "xpath": "//i"}]
    reading = read("<p>tea</p><i>12:00</i>", [{"record": "dish", "fields": fields}, {"within": ["nav"]}])
    assert reading.records[0].values == {"name": "tea", "time": "12:00"}
    assert parsed == ["lexbor", "lxml"]


def test_an_ignored_class_matches_in_any_case_on_a_page_with_no_doctype():
    def content(clock, words="tea"):
        return read(f"<p>{words}</p><div class=Clock><b>{clock}</b></div>", ignored_parts=(".clock",)).content

    assert content("12:00").watched_digest == content("12:01").watched_digest != content("12:00", "milk").watched_digest
    assert content("12:00").puredata == "tea\n12:00"


def test_every_type_of_document_has_a_reader():
    assert {*readers.OF_BYTES, *readers.OF_TEXT} == file_types.BY_NAME.keys()


def test_a_type_with_no_signature_is_known_by_its_content_type():
    content = read("tea,3", content_type="Text/CSV; charset=utf-8").content
    assert (content.media_type, content.puredata) == ("text/csv", "tea 3")
    assert read("tea,3", content_type="text/plain").content.puredata == "tea,3"


@pytest.mark.parametrize("content_type", ["text/plain", "application/pdf"])
def test_ignored_parts_hide_no_edit_of_a_file_that_has_no_parts(content_type):
    def watched(words):
        body = files.pdf([words]) if content_type == "application/pdf" else words.encode()
        source = Source("http://a.test/", body, content_type, ignored_parts=(".clock",))
        return read_page(ReadJob(source, LinkPolicy())).content.watched_digest

    assert watched("tea") != watched("milk")


def test_text_stays_text_under_an_extension_that_office_uses_too():
    source = Source("http://a.test/messages.pot", b"msgid", "text/plain")
    assert read_page(ReadJob(source, LinkPolicy())).content.puredata == "msgid"
