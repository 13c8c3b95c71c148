"""What reading a document costs, at one size and at ten times that.  bench/run file_sizes"""

import random
import time
from collections.abc import Iterator
from pathlib import Path

from crawls.web.read import documents
from crawls.web.sandbox import worker
from crawls.web.sandbox.pool import Child, Limits
from tests.support import files, office
from tests.support.office import cell, paragraph

LINES = 4000
# Those of --document-seconds and --document-memory.
DEFAULT_LIMITS = Limits(seconds=30, megabytes=1024)
_LINES_ON_A_PAGE = 25
_LAST = "最后一句话"


def lines_of(count: int) -> list[str]:
    chance = random.Random(count)
    characters = "各单位应当按照本办法的要求在规定时间内报送材料"
    return [*("".join(chance.choices(characters, k=30)) + f" line {number}" for number in range(count - 1)), _LAST]


def written(count: int) -> Iterator[tuple[str, bytes]]:
    lines = lines_of(count)
    pages = [lines[start : start + _LINES_ON_A_PAGE] for start in range(0, count, _LINES_ON_A_PAGE)]
    rows = ("".join(map(cell, (f"{number}", line[:12], line[12:]))) for number, line in enumerate(lines))
    slides = (office.slide(office.text_box("</text:p><text:p>".join(page))) for page in pages)
    sources = {
        office.letter("".join(map(paragraph, lines))): ("doc", "docx", "odt", "rtf", "epub", "pdf"),
        office.workbook(office.table(*rows)): ("xls", "xlsx", "ods"),
        office.slides("".join(slides)): ("ppt", "pptx", "odp"),
    }
    for source, formats in sources.items():
        yield from ((extension, body) for extension, [body] in office.converted([source], *formats).items())
    yield "ofd", files.ofd(*pages)
    yield "csv", "\n".join(f"{number},{line}" for number, line in enumerate(lines)).encode("gbk")
    yield "md", "\n\n".join(lines).encode()


def read(body: bytes, extension: str) -> tuple[float, float]:
    """In a child. The CPU seconds of the best of three readings, and the child's greatest MB."""
    seconds = []
    for _ in range(3):
        worker.allow_time_for(len(body))
        began = time.process_time()
        is_whole = _LAST in documents.read(body, name=f"a.{extension}").puredata
        seconds.append(time.process_time() - began)
        assert is_whole, extension
    # getrusage would count what its parent had when it was started.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return min(seconds), int(peak) / 1000


def cost(body: bytes, extension: str) -> tuple[float, float]:
    from bench.file_sizes import read  # A child cannot import what is called __main__.

    child = Child()
    try:
        return DEFAULT_LIMITS.run_in(child, read, body, extension)
    finally:
        child.stop()


def main() -> None:
    for (extension, small), (_extension, large) in zip(written(LINES), written(10 * LINES), strict=True):
        (less, _memory), (more, memory) = cost(small, extension), cost(large, extension)
        said = f"{less:.2f} s, then {more:.2f} s for {len(large) / 1e6:.1f} MB: {more / less:.1f} times"
        print(f"{extension}: {said}, in {memory:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
