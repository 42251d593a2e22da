"""What the server sends back. Every refusal has the form of a failed prediction."""

import json
from collections.abc import Mapping
from typing import Any

from starlette.responses import JSONResponse

from utterkin.tasks.prediction import Prediction


class Reply(JSONResponse):
    def render(self, content: Any) -> bytes:
        # Escaped to ASCII, since a label from an undecodable folder name is not valid Unicode.
        return json.dumps(content, allow_nan=False).encode()


def refusal(
    status: int, reason: str, name: str = "", headers: Mapping[str, str] | None = None
) -> Reply:
    return Reply(Prediction(name, "error", reason=reason).to_dict(), status, headers)
