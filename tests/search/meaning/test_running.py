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


def test_each_of_several_servers_makes_its_own_vectors_and_misses_no_change(product, site, model_folder, search_url):
    if not product.server:
        pytest.skip("Servers share a MySQL database. CI's second run has one.")
    product.env |= {"WEBCRAWL_SEARCH_URL": search_url, "WEBCRAWL_EMBEDDING_MODEL": str(model_folder)}
    first, second = ({"WEBCRAWL_DATA_DIR": str(product.folder / name)} for name in ("first", "second"))
    product.run("embed", **first)
    product.run("crawl", site.url, "--public", **second)
    by_the_second = product.run("embed", **second).stdout
    assert product.sql("SELECT COUNT(*) FROM crawls_consumer WHERE name LIKE 'vectors %'") == [(2,)]
    assert f"of {len(site.routes)} pages" in by_the_second
    assert product.run("embed", **first).stdout == by_the_second


def test_with_no_model_none_of_its_libraries_is_imported(product, site):
    product.run("crawl", site.url, "--public")
    imports = product.run("search", "garage", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "tantivy" in imports
    assert [name for name in ("torch", "transformers", "huggingface_hub", "sqlite_vec") if name in imports] == []
    assert "Set WEBCRAWL_EMBEDDING_MODEL" in product.run("embed", status=1).stderr
    assert not (product.folder / "data/vectors.sqlite3").exists()
