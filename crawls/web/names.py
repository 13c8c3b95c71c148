"""The names of files and folders, which come as bytes with nothing to say how they are encoded.

A name is too short for the guess that serves pages. In GBK, 通知 and 学校 are even valid UTF-8.
"""

import re
import unicodedata

# Two bytes of GBK that pass for UTF-8 always give one of these.
_DOUBTFUL = re.compile("[\u0180-\u07ff]")
_REALLY_UTF_8 = re.compile(
    "|".join(
        [
            ".*[\u0800-\U0010ffff].*",  # It has Chinese, or another script that takes three bytes.
            ".*[a-z][\u0180-\u024f].*",  # Romanian, Vietnamese or pinyin
            "[ -~\u0386-\u03ce]*",  # Greek
            "[ -~\u0400-\u045f\u0490\u0491]*",  # Cyrillic
            "[ -~\u05d0-\u05ea]*",  # Hebrew
            "[ -~\u0621-\u0669]*",  # Arabic
        ]
    ),
    re.I | re.S,
)


def decode(raw: bytes) -> str:
    # A Mac writes é as e and an accent.
    as_utf_8 = unicodedata.normalize("NFC", raw.decode(errors="replace"))
    is_valid = "\ufffd" not in as_utf_8
    if is_valid and (not _DOUBTFUL.search(as_utf_8) or _REALLY_UTF_8.fullmatch(as_utf_8)):
        return as_utf_8
    try:
        return raw.decode("gb18030")
    except UnicodeDecodeError:
        return as_utf_8 if is_valid else raw.decode("cp1252", "replace")


def extension_of(name: str) -> str:
    """In lower case, and without its dot."""
    _stem, dot, extension = name.rpartition("/")[2].lower().rpartition(".")
    return extension.strip() if dot else ""


def is_hidden(name: str) -> bool:
    """Whether a system or an office program made it for itself, as it does locks, previews and its bin."""
    is_known = name.lower() in ("__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "#recycle", "@eadir")
    return is_known or name.startswith((".", "~$"))
