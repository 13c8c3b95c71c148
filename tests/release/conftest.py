from contextlib import closing

import pytest

from tests.release.client import Client
from tests.release.released import Released
from tests.release.web import Web


@pytest.fixture
def sites(product):
    """The sites that the release crawled, within the product's reach."""
    with closing(Web()) as web:
        product.env |= web.environment
        yield web


@pytest.fixture
def released(product, sites):
    """The product holds what the release stored."""
    files = Released(product)
    files.install()
    return files


@pytest.fixture
def admin_api(product, released):
    """The upgraded product is running, and this uses a token that the release gave out."""
    product.serve()
    return Client(product, released.token("admin"))
