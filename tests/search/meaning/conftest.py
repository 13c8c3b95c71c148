from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.conftest import lacking

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@pytest.fixture(scope="session")
def model_folder():
    """Tests download nothing. docs/contributing.md has the command that does."""
    if not find_spec("sentence_transformers"):
        lacking("The extra “semantic”")
    from huggingface_hub import try_to_load_from_cache

    weights = try_to_load_from_cache(MODEL, "model.safetensors")
    if not isinstance(weights, str):
        lacking(f"The model {MODEL}")
    return Path(weights).parent


@pytest.fixture
def with_model(db, settings, model_folder):
    settings.WEBCRAWL_EMBEDDING_MODEL = str(model_folder)
    from search.meaning import vectors

    yield
    vectors.remove()
