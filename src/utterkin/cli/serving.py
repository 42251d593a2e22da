"""The command that puts a model behind HTTP."""

import gc
from typing import Annotated

from typer import Option

import utterkin
from utterkin.cli import options as shared
from utterkin.cli.applying import ClosedSet
from utterkin.cli.options import ModelFile, option
from utterkin.foundations.errors import require
from utterkin.server.limits import Limits

_EXTRA = ("fastapi", "fastapi_offline", "python_multipart", "uvicorn")
_USUAL_GC_THRESHOLD = 700


def serve(
    model: ModelFile,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="Listen here; 0 takes any free port.")
    ] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any but loopback needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        Option(metavar="TEXT", envvar="UTTERKIN_TOKEN", help="Ask callers for this token."),
    ] = None,
    max_megabytes: Annotated[
        float, Option(metavar="N", help="The largest upload.")
    ] = Limits.megabytes,
    max_seconds: Annotated[float, Option(metavar="N", help="The longest audio.")] = Limits.seconds,
    max_requests: Annotated[
        int, Option(metavar="N", help="Uploads in hand at once, before the answer is 503.")
    ] = Limits.requests,
    false_accept: shared.FalseAccept = None,
    closed_set: ClosedSet = False,
    jobs: shared.Jobs = None,
    device: Annotated[
        str | None, option("NAME", "cuda, to compute on a GPU. Default: cpu.")
    ] = None,
) -> None:
    """Serve a model over HTTP, with a page to try it on."""
    for module in _EXTRA:
        require(module, "serve")
    from utterkin.foundations.places.placement import running_on
    from utterkin.server.access import token_for
    from utterkin.server.answers import Answers
    from utterkin.server.app import application
    from utterkin.server.listening import http_server, listen, url_of
    from utterkin.tasks.prediction import deciding

    limits = Limits(max_megabytes, max_seconds, max_requests)
    with listen(host, port) as listener, running_on(jobs) as compute:
        address, port = listener.getsockname()[:2]
        needed = token_for(address, token)
        answers = Answers(deciding(utterkin.load(model), false_accept, closed_set), device)
        answers.warm()
        server = http_server(application(answers, limits, needed, compute.jobs), limits.stall_s)
        # Unlike other commands this one lasts, so it collects garbage, though not among all this.
        gc.freeze()
        gc.set_threshold(_USUAL_GC_THRESHOLD)
        # Browsers never send a fragment, so a new token reaches no log on the way.
        fragment = f"#token={needed}" if needed and not token else ""
        print(f"Ready at {url_of(address, port)}{fragment}\nPress Ctrl-C to stop.", flush=True)
        server.run([listener])
