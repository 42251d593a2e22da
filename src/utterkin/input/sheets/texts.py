"""The content of a manifest or an annotation, as bytes and as text."""

from pathlib import Path

from utterkin.foundations.errors import DataError, RecordingError
from utterkin.input.limits import MAX_MANIFEST_BYTES
from utterkin.input.recording import opened

_WINDOWS = "cp1252"


def read_bytes(path: Path) -> bytes:
    try:
        with opened(path) as file:
            if file.seek(0, 2) > MAX_MANIFEST_BYTES:
                raise RecordingError(f"it is over the limit of {MAX_MANIFEST_BYTES >> 20} MiB")
            file.seek(0)
            return file.read()
    except RecordingError as error:
        raise DataError(f"Cannot read {path}: {error}.") from error


def to_text(content: bytes, path: Path) -> str:
    """UTF-8, UTF-16 or Western Windows text."""
    # Guessing among all code pages garbles labels, as a manifest has too few letters to go by.
    if not content.isascii():
        from charset_normalizer import from_bytes

        readings = from_bytes(
            content,
            cp_isolation=["utf_8", "utf_16", _WINDOWS],
            threshold=1e9,
            preemptive_behaviour=False,
        )
        text = str(min(readings, key=lambda reading: reading.encoding == _WINDOWS, default="\0"))
    else:
        text = content.decode()
    if "\0" in text:
        raise DataError(
            f"{path} is not UTF-8, UTF-16 or Windows text, nor an .xlsx workbook. "
            "Save it as CSV UTF-8."
        )
    return text
