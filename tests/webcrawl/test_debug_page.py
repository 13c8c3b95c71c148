import pytest
from django.views.debug import technical_500_response


@pytest.mark.parametrize("name", ["WEBCRAWL_SEARCH_URL", "CELERY_BROKER_URL", "DATABASE_URL"])
@pytest.mark.parametrize("accept", ["text/html", "text/plain"])
def test_the_debug_page_hides_addresses_with_passwords(name, accept, rf, settings):
    address = "https://ann:open-sesame@127.0.0.1/pages"
    setattr(settings, name, address)
    request = rf.get("/", headers={"Accept": accept}, **{name: address})

    page = technical_500_response(request, ValueError, ValueError("It broke."), None).content.decode()

    assert name in page
    assert "open-sesame" not in page
