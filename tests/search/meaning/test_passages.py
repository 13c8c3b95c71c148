"""How an article is cut for the model. This needs no model."""

from hypothesis import given
from hypothesis import strategies as st

from crawls.models import Page
from search.backends.document import COLUMNS, Document
from search.meaning import passages


def document(**fields):
    page = Page(pk=1, site_id=1, **fields)
    return Document(**{name: page.serializable_value(name) for name in COLUMNS})


@given(
    st.lists(st.sampled_from(["tea ", "茶", "。", ". ", "\n", "x" * 200, "绿茶" * 90, "🍵"]), max_size=40).map("".join)
)
def test_passages_fit_the_model_and_leave_out_no_text(text):
    cut = passages.of(document(puredata=text))
    assert all(len(text[each.start : each.end].encode()) <= passages.PASSAGE_BYTES for each in cut)
    assert "".join("".join(text[each.start : each.end] for each in cut).split()) == "".join(text.split())


def test_a_passage_stays_in_its_section_and_carries_its_heading():
    text = "Welcome.\nFees\n" + "Pay by transfer. " * 40
    cut = passages.of(document(headline="Guide", article=text, sections=[{"start": 9, "heading": "Fees"}]))
    assert [each.text.partition("\n")[0] for each in cut] == ["Guide", "Fees", "Fees"]
    assert cut[0].text == "Guide\nWelcome."


def test_a_listing_is_known_by_its_headline_alone():
    cut = passages.of(document(headline="News", article="One\nTwo", listing=True))
    assert [each.text for each in cut] == ["News"]
