"""A long page is ranked by its best section, and opens there."""

import re

import pytest

from tests.support import files
from tests.support.crawling import search, stored
from tests.support.school import first
from tests.support.server import Reply

pytestmark = pytest.mark.usefixtures("backend")

FILLER = "<p>It returns a new value and leaves its argument as it was, whatever the caller does later.</p>"


def definition(name, text=""):
    signature = f'<dt id="tea.{name}">tea.{name}(<em>leaves</em>)<a href="#tea.{name}">¶</a></dt>'
    return f"<dl>{signature}<dd><p>{text}</p>{FILLER * 3}</dd></dl>"


@pytest.fixture
def manual(crawled):
    names = [f"step_{n}" for n in range(150)]
    before, after = (map(definition, half) for half in (names[:100], names[100:]))
    body = [definition("pour", "Call steep_leaves first."), *before, definition("steep_leaves", "Soak them."), *after]
    links = "".join(f'<li><a href="/tea#tea.{name}">{name}</a></li>' for name in ("steep_leaves", *names[:9]))
    notes = "<p>steep_leaves() is faster. A crash in steep_leaves() is mended, and steep_leaves() takes a list.</p>"
    return crawled(
        {
            "/tea": f"<title>tea</title><h1>tea — Brewing</h1>{FILLER}{''.join(body)}",
            "/contents": f"<title>Contents</title><h1>Contents</h1><ul>{links}</ul>",
            "/index": f"<title>Index</title><h1>Index – S</h1><ul>{links}</ul>",
            "/news": f"<title>Release notes</title><h1>Release notes</h1>{notes}",
        }
    )


@pytest.mark.parametrize("query", ["steep_leaves", "tea.steep_leaves", "steep_leaves()"])
def test_a_name_opens_at_its_definition_on_the_long_page(manual, query):
    result = search(query).items[0]
    assert result.link == f"{manual.origin}/tea#tea.steep_leaves"
    assert "Soak them" in result.snippet.text


def test_the_saved_copy_opens_at_the_definition_and_the_page_itself_at_its_top(manual, client, admin):
    link = re.search(r'href="(/pages/\d+/[^"#]+)#match', client.get("/?q=steep_leaves").text)[1]
    for address in (link.replace("&amp;", "&"), link.partition("&")[0]):
        copy = client.get(address).text
        assert copy.count('id="match"') == 1
        assert "Soak them" in copy.partition('id="match"')[2][:300]
    assert search("tea brewing").items[0].link == f"{manual.origin}/tea"


def test_a_page_with_the_words_in_one_section_beats_one_that_scatters_them(crawled):
    def long_page(*texts):
        return "".join(f'<h2 id="第{n} 节">Part {n}</h2>{FILLER}<p>{text}</p>' for n, text in enumerate(texts))

    apart = "is what this long sentence happens to be about, and so is"
    site = crawled(
        {
            "/scattered": long_page("Refund, refund", "", "Deposit, deposit", "", "Locker, locker"),
            "/together": long_page("", "", "", f"Refund {apart} deposit {apart} locker", ""),
        }
    )
    assert search("locker deposit refund").items[0].link == f"{site.origin}/together#%E7%AC%AC3%20%E8%8A%82"


@pytest.mark.parametrize("heading", ["Cooling the reactor", "冷却系统的维护"])
@pytest.mark.parametrize("entry", ["{} ........ {}", "{} {}", "{}"])
def test_a_heading_of_a_long_pdf_opens_at_its_page_and_not_at_the_contents(crawled, client, admin, heading, entry):
    prose = "The crew checks each valve and writes the reading into the book."
    leaves = [f"{n}.1 Topic number {n}\n{prose}" for n in range(250)]
    leaves[179] = f"179.1 {heading}\nQuench it slowly, and check each valve twice before you leave."
    leaves[30] += f"\nFor more, see {heading} and again {heading}."
    leaves[1] = "\n".join(entry.format(leaves[n].partition("\n")[0], n + 1) for n in range(175, 185))
    crawled({"/a.pdf": Reply(files.pdf(*map(str.splitlines, leaves)), type="application/pdf")})
    result = search(heading).items[0]
    assert (first(heading), result.link.partition("#")[2]) == ("/a.pdf", "page=180")
    for place in (f"&at={result.place}", ""):
        copy = client.get(f"/pages/{stored()['/a.pdf'].pk}/?q={heading}{place}").text
        assert "Quench" in copy.partition('id="match"')[2][:150]


@pytest.mark.parametrize("opening", ['<details id="{}"><summary>', '<details><summary id="{}">'])
def test_a_folded_answer_is_a_section(crawled, opening):
    answers = {"flowers": "Bouquets are not permitted in intensive care.", "laundry": "Machines are in the basement."}
    folded = (
        f"{opening.format(name)}What of {name}?</summary><p>{text}</p></details>" for name, text in answers.items()
    )
    crawled({"/faq": f"<title>Wards</title><h1>Wards</h1>{''.join(folded)}"})
    assert search("basement").items[0].link.endswith("/faq#laundry")


def test_a_section_is_found_by_a_word_without_its_punctuation(crawled):
    sections = '<h2 id="bed">Beds</h2><p>Use of a bed is free.</p><h2 id="net">Wi-Fi</h2><p>It has no password.</p>'
    crawled({"/faq": f"<title>Wards</title><h1>Wards</h1>{sections}"})
    assert search("use wifi").items[0].link.endswith("/faq#net")
