"""Search by meaning in the running product, with a model and without."""

import pytest

from tests.support.meaning import PAGES
from tests.support.school import article
from tests.support.server import page
from tests.support.waiting import eventually


@pytest.fixture
def site(serve):
    routes = {f"/{name}": article(f"Page {n}", text) for n, (name, text) in enumerate(PAGES.items())}
    return serve({"/": page("", *routes)} | routes)


def test_the_server_embeds_what_is_crawled_in_the_background(product, site, model_folder):
    product.serve(WEBCRAWL_EMBEDDING_MODEL=str(model_folder))
    product.run("crawl", site.url, "--public")
    eventually(lambda: product.api_search("garage")["total"])
    eventually(lambda: "notice" not in product.api_search("garage"), seconds=300)
    first = product.api_search("看医生")["results"][0]
    assert (first["url"].endswith("/clinic"), first["partial"]) == (True, True)


def test_with_no_model_none_of_its_libraries_is_imported(product, site):
    product.run("crawl", site.url, "--public")
    imports = product.run("search", "garage", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "tantivy" in imports
    assert [name for name in ("torch", "transformers", "huggingface_hub", "sqlite_vec") if name in imports] == []
    assert "Set WEBCRAWL_EMBEDDING_MODEL" in product.run("embed", status=1).stderr
    assert not (product.folder / "data/vectors.sqlite3").exists()
