import pytest

from search.forms import SearchForm
from search.management.commands.search import Command
from search.query.filters import FILTERS, Filters
from webcrawl.api.schemas import SearchIn


@pytest.mark.parametrize("name", FILTERS)
def test_a_declared_filter_is_in_the_form_the_api_and_the_command(name):
    assert name in SearchForm.base_fields
    assert name in SearchIn.model_fields
    parser = Command().create_parser("run", "search")
    assert getattr(parser.parse_args([f"--{name.replace('_', '-')}", "x"]), name) == "x"


def test_zero_is_a_choice_but_nothing_is_not():
    assert Filters(site=0, language="", type="pdf").chosen() == {"site": 0, "type": "pdf"}
