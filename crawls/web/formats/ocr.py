"""Recognising the text in a picture, or on one page of a PDF. It needs the extra "ocr", and runs in a child."""

import io
import os
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

from crawls.web.formats import document
from crawls.web.markup import text
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

MOST_PIXELS = 100_000_000
# In pixels. The first is A4's long side at 170 dpi, and the most that the models take without shrinking it.
_LONGEST_SIDE = 2000
_USUAL_WIDTH = 1600
_LEAST_WIDTH, _LEAST_HEIGHT = 200, 40
_ROOM_FOR_A_CUT = 200
# How sure the model is, from 0 to 1. Below the first on average, a page may be turned. Below the second is noise.
_SURE_OF_A_PAGE, _SURE_OF_A_PIECE = 0.85, 0.5


def recognise(body: bytes, leaf: int | None) -> str:
    """`leaf` is a page of a PDF, counted from 0. Raises NoPage."""
    engine = _engine()
    try:
        picture = _opened(body) if leaf is None else _rendered(body, leaf)
    except (NoPage, MemoryError):
        raise
    except Exception:  # Each format's decoder has errors of its own.
        raise NoPage(Outcome.UNREADABLE, Why.FILE_DAMAGED()) from None
    if picture.width < _LEAST_WIDTH or picture.height < _LEAST_HEIGHT:
        return ""
    lines = [line for found in _read_upright(engine, picture) for line in _lines(found)]
    return document.tidy(text.unwrapped("\n".join(lines)).split("\n"))


@cache
def _engine() -> Any:
    os.nice(19)
    # ONNX Runtime would otherwise report its use to its maker. The others start threads that take up address space.
    os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    import rapidocr

    settings: dict[str, Any] = {
        "Global.log_level": "critical",
        # Its own guess at which way up each line is turns some long lines over, and they are lost.
        "Global.use_cls": False,
        "Global.text_score": 0.0,
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        "EngineConfig.onnxruntime.inter_op_num_threads": 1,
    }
    # The models come with the package. Given their paths, it downloads nothing.
    for step in ("Det", "Cls", "Rec"):
        [model] = (Path(rapidocr.__file__).parent / "models").glob(f"*_{step.lower()}_*.onnx")
        settings[f"{step}.model_path"] = str(model)
    return rapidocr.RapidOCR(params=settings)


def _read_upright(engine: Any, picture: Any) -> Iterator[Any]:
    """What is found in each strip. It is turned before it is cut, or a cut would go through its lines."""
    tries = []
    for degrees in (0, 180, 90, 270):
        turned = picture.rotate(degrees, expand=True)
        found = engine(next(_strips(turned)))
        is_level = bool(found.txts) and not _is_sideways(found.boxes)
        tries.append((is_level, _sureness(found), degrees, found))
        is_blank = not degrees and not found.txts
        if is_blank or (is_level and _sureness(found) >= _SURE_OF_A_PAGE):
            break
    *_, degrees, first = max(tries, key=lambda each: each[:2])
    picture = picture.rotate(degrees, expand=True)
    yield first
    yield from map(engine, islice(_strips(picture), 1, None))


def _is_sideways(boxes: Any) -> bool:
    width, height = (boxes.max(axis=1) - boxes.min(axis=1)).sum(axis=0)
    return bool(height > 2 * width)


def _sureness(found: Any) -> float:
    return fmean(found.scores) if found.txts else 0


def _rendered(body: bytes, leaf: int) -> Any:
    import pypdfium2

    with pypdfium2.PdfDocument(body) as pdf:
        page = pdf[leaf]
        width, height = page.get_size()
        scale = _LONGEST_SIDE / max(width, min(height, 2 * width))
        _check_size(width * height * scale**2)
        return page.render(scale=scale).to_pil().convert("RGB")


def _opened(body: bytes) -> Any:
    from PIL import Image, ImageOps

    Image.MAX_IMAGE_PIXELS = None
    # Not all of Pillow's formats: for EPS it would run another program.
    picture = Image.open(io.BytesIO(body), formats=["JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF"])
    _check_size(picture.width * picture.height)
    upright = ImageOps.exif_transpose(picture).convert("RGBA")
    upright.thumbnail((_USUAL_WIDTH, upright.height))
    # What is transparent shows the page's white.
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")


def _check_size(pixels: float) -> None:
    if pixels > MOST_PIXELS:
        raise NoPage(Outcome.TOO_LARGE, Why.PICTURE_TOO_LARGE(limit=MOST_PIXELS))


def _strips(picture: Any) -> Iterator[Any]:
    """A long poster would be shrunk until nothing can be read, so it is cut at its emptiest rows."""
    import numpy

    top = 0
    while picture.height - top > _LONGEST_SIDE + _ROOM_FOR_A_CUT:
        first_row = top + _LONGEST_SIDE - _ROOM_FOR_A_CUT
        rows = numpy.asarray(picture.crop((0, first_row, picture.width, top + _LONGEST_SIDE)).convert("L"))
        cut = first_row + int(rows.std(axis=1).argmin())
        yield picture.crop((0, top, picture.width, cut))
        top = cut
    yield picture.crop((0, top, picture.width, picture.height))


def _lines(found: Any) -> Iterator[str]:
    """Pieces that stand side by side, as a table's cells do, make one line."""
    line: list[tuple[float, str]] = []
    bottom = 0.0
    for words, corners, score in zip(found.txts, found.boxes, found.scores, strict=True) if found.txts else ():
        if score < _SURE_OF_A_PIECE:
            continue
        top_left, _top_right, _bottom_right, bottom_left = corners
        if (top_left[1] + bottom_left[1]) / 2 > bottom:
            yield " ".join(each for _left, each in sorted(line))
            line, bottom = [], bottom_left[1]
        line.append((top_left[0], words))
    yield " ".join(each for _left, each in sorted(line))
