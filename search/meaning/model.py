"""The model that turns texts into vectors."""

import logging
import threading
import time
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.conf import settings

# One vector or several, as an array of NumPy's, which is not imported until there is a model.
Vector = Any

_RETRY_SECONDS = 60
_PROBE = "The library opens at nine. 图书馆九点开门。"


class Unavailable(Exception):
    """The model cannot be used. The text says why, and how to mend that."""


def is_set() -> bool:
    return bool(settings.WEBCRAWL_EMBEDDING_MODEL)


def check_extra() -> None:
    """Raises Unavailable."""
    if missing := [name for name in ("sentence_transformers", "sqlite_vec", "apsw") if not find_spec(name)]:
        raise Unavailable(f"Search by meaning needs the extra “semantic”, which ./run installs. It lacks {missing[0]}.")


class Model:
    def __init__(self, name: str, may_download: bool) -> None:
        self.name = name
        check_extra()
        import torch
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging as transformers_logging

        transformers_logging.disable_progress_bar()
        logging.getLogger("sentence_transformers").setLevel(logging.WARNING)
        folder = Path(name).expanduser()
        try:
            self._model = SentenceTransformer(
                str(folder) if folder.is_dir() else name, local_files_only=not may_download
            )
        except Exception as error:  # The hub, the tokenizer and torch each have errors of their own.
            reason = str(error).strip().partition("\n")[0]
            raise Unavailable(
                f"WEBCRAWL_EMBEDDING_MODEL must name a model on the Hugging Face hub, or a folder with one. "
                f"“{name}” could not be loaded: {reason}"
            ) from error
        can_do = torch.cpu.get_capabilities()
        if self._model.device.type == "cpu" and (can_do.get("avx512_bf16") or can_do.get("amx_bf16")):
            # These processors then take a third of the time, for all but the same vectors. Others would take longer.
            self._model.to(torch.bfloat16)
        # A tokenizer must not be used by two threads at once.
        self._lock = threading.Lock()

    def passages(self, texts: Sequence[str]) -> Vector:
        with self._lock:
            return _of_length_one(self._model.encode_document(list(texts), batch_size=16, show_progress_bar=False))

    def queries(self, texts: Sequence[str]) -> Vector:
        with self._lock:
            return _of_length_one(self._model.encode_query(list(texts), show_progress_bar=False))

    @cached_property
    def probe(self) -> Vector:
        """Another model under the same name gives another."""
        return self.passages([_PROBE])[0]


def _of_length_one(vectors: Vector) -> Vector:
    """The library would do this in the model's own precision, which may be too coarse."""
    return vectors / (vectors**2).sum(axis=1, keepdims=True) ** 0.5


_loading = threading.Lock()
_loaded: Model | None = None
# The name of the model that last failed to load, with the time and the reason.
_failure = ("", 0.0, "")


def load(may_download: bool) -> Model:
    """It takes some seconds the first time. Raises Unavailable."""
    global _loaded, _failure
    name = settings.WEBCRAWL_EMBEDDING_MODEL
    with _loading:
        if _loaded is None or _loaded.name != name:
            failed_name, failed_at, reason = _failure
            if failed_name == name and time.monotonic() < failed_at + _RETRY_SECONDS:
                raise Unavailable(reason)
            try:
                _loaded = Model(name, may_download)
            except Unavailable as error:
                _failure = name, time.monotonic(), str(error)
                raise
        return _loaded
