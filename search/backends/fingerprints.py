"""A short sketch of an article, from which two can be told to be near-copies."""

import re
import struct
import zlib

# It keeps this many of the hashes of a text's sentences: the lowest, so that two texts choose alike.
SIZE = 32
_LEAST_SENTENCES = 4
_LEAST_BYTES = 20
_MOST_CHARS = 30_000
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_SENTENCE_ENDS = [each.encode() for each in (". ", "。", "！", "？")]


def of(headline: str, article: str) -> bytes:
    """It is empty for a text that is too short to tell. Notices for different years have nothing in common."""
    years = zlib.crc32("".join(_YEAR.findall(headline)).encode())
    # As bytes, because replacing and splitting them is several times as fast as a pattern.
    text = article[:_MOST_CHARS].encode(errors="replace")
    for end in _SENTENCE_ENDS:
        text = text.replace(end, b"\n")
    hashes = {zlib.crc32(sentence, years) for sentence in text.split(b"\n") if len(sentence) >= _LEAST_BYTES}
    lowest = sorted(hashes)[:SIZE] if len(hashes) >= _LEAST_SENTENCES else []
    return struct.pack(f"<{len(lowest)}I", *lowest)


def unpack(fingerprint: bytes) -> frozenset[int]:
    return frozenset(struct.unpack(f"<{len(fingerprint) // 4}I", fingerprint))


def resemblance(one: frozenset[int], other: frozenset[int]) -> float:
    """An estimate of the share of all their sentences that both texts have."""
    sample = sorted(one | other)[:SIZE]
    return len(one.intersection(other, sample)) / len(sample)
