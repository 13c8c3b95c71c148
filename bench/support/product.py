"""The product on an empty, migrated MySQL database."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.product import Product


@contextmanager
def fresh_product(server: str = "", broker: str = "") -> Iterator[Product]:
    with tempfile.TemporaryDirectory() as folder:
        product = Product(Path(folder), server or os.environ["TEST_DATABASE_URL"], broker)
        product.env["WEBCRAWL_SEARCHES_PER_MINUTE"] = "1000000"
        try:
            product.run("search", "ready")
            yield product
        finally:
            product.close()
