"""How much the server takes on."""

from dataclasses import dataclass

from utterkin.foundations.errors import UsageError


@dataclass(frozen=True)
class Limits:
    megabytes: float = 32  # of one request
    seconds: float = 600  # of decoded audio
    requests: int = 32  # being uploaded, waiting or being computed
    stall_s: float = 10  # without a byte
    upload_s: float = 120  # for a whole upload

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 < value < 1e9:
                raise UsageError(f"The limit on {name} must be a positive number, not {value}.")

    @property
    def bytes(self) -> int:
        return round(self.megabytes * 1e6)
