"""What is refused as too small or too large, before any time or memory is spent on it."""

from utterkin.foundations.errors import RecordingError

MIN_RATE = 4_000
MAX_RATE = 384_000
MAX_CHANNELS = 64
MIN_DURATION_S = 0.05
MAX_DURATION_S = 24 * 3600
MAX_FRAME_BYTES = 2**31
MAX_MANIFEST_BYTES = 2**28
MAX_MANIFEST_ROWS = 1_000_000
MAX_MANIFEST_COLUMNS = 1_000


def check_form(rate: float, channels: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise RecordingError(
            f"its sample rate is {rate:g} Hz, outside {MIN_RATE:,} to {MAX_RATE:,} Hz"
        )
    if not 1 <= channels <= MAX_CHANNELS:
        raise RecordingError(f"it has {channels} channels, outside 1 to {MAX_CHANNELS}")


def check_duration(seconds: float) -> None:
    if seconds > MAX_DURATION_S:
        raise RecordingError(
            f"it is longer than the limit of {MAX_DURATION_S // 3600} hours; split the file"
        )
