"""Load `utterkin serve` on loopback, and time a warm request against the same call in Python.

    python benchmarks/server.py MODEL --good FOLDER... --bad FOLDER...

Every reply must be the command line's entry for that file. The exit status is 1 on any miss.
"""

import argparse
import http.client
import json
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import httpx
import psutil

import utterkin

COMMAND = [sys.executable, "-m", "utterkin"]
MOST_GROWTH = 0.1  # of the peak memory, from the second quarter of the requests to the last
REPEATS = 5

Entry = dict[str, Any]


@contextmanager
def serving(model: Path) -> Iterator[tuple[httpx.URL, psutil.Process]]:
    command = [*COMMAND, "serve", model, "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            ready = server.stdout.readline() or sys.exit("The server did not start.")
            yield httpx.URL(ready.split()[-1]), psutil.Process(server.pid)
        finally:
            server.terminate()


def command_line_entries(model: Path, files: list[Path]) -> dict[Path, Entry]:
    printed = subprocess.run([*COMMAND, "predict", model, *files, "--json"], capture_output=True)
    return dict(zip(files, json.loads(printed.stdout), strict=True))


def difference(reply: httpx.Response, expected: Entry) -> float:
    """The largest gap between their numbers, or infinity if anything else differs."""
    status = 422 if expected["status"] == "error" else 200
    if reply.status_code != status:
        return float("inf")
    found = reply.json()
    same = ("status", "reason") if "value" in expected else ("status", "reason", "label")
    if any(found[key] != expected[key] for key in same):
        return float("inf")
    ours, theirs = (e["probabilities"] or {"": e.get("value", 0)} for e in (found, expected))
    return max(abs(ours[name] - theirs[name]) for name in theirs)


def load(
    url: httpx.URL, server: psutil.Process, expected: dict[Path, Entry], clients: int, requests: int
) -> bool:
    files = (list(expected) * requests)[:requests]
    random.Random(0).shuffle(files)
    memory_mb, health_ms = [], []
    with (
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
        ThreadPoolExecutor(clients) as pool,
    ):

        def ask(file: Path) -> tuple[int, float]:
            reply = client.post("/predict", files={"audio": (file.name, file.read_bytes())})
            memory_mb.append(server.memory_info().rss / 1e6)
            return reply.status_code, difference(reply, expected[file])

        began = time.perf_counter()
        asked = [pool.submit(ask, file) for file in files]
        while wait(asked[-1:], timeout=0.1).not_done:
            health_ms.append(milliseconds(lambda: client.get("/health").raise_for_status()))
        statuses, gaps = zip(*(each.result() for each in asked), strict=True)
        rate = requests / (time.perf_counter() - began)
    wrong = Counter(file.name for file, gap in zip(files, gaps, strict=True) if gap > 1e-4)
    peaks = [max(memory_mb[at * requests // 4 : (at + 1) * requests // 4]) for at in range(4)]
    print(f"{requests} requests from {clients} clients, {rate:.0f} a second")
    print(f"Statuses: {dict(Counter(statuses))}")
    print(f"Unlike the command line: {dict(wrong) or 'none'}; largest gap {max(gaps):.1g}")
    print("Peak memory by quarter:", ", ".join(f"{peak:.0f} MB" for peak in peaks))
    if health_ms:
        print(f"/health meanwhile: median {median(health_ms):.1f} ms, most {max(health_ms):.0f} ms")
    return not wrong and peaks[3] <= (1 + MOST_GROWTH) * peaks[1]


def milliseconds(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - began)


def latency(url: httpx.URL, model: utterkin.Model, files: list[Path]) -> bool:
    """The two take turns, so that a busy machine slows both alike."""
    with closing(http.client.HTTPConnection(url.host, url.port, timeout=60)) as connection:

        def times(file: Path) -> tuple[float, float]:
            form = httpx.Request("POST", url, files={"audio": file.read_bytes()})

            def post() -> None:
                connection.request("POST", "/predict", form.read(), dict(form.headers))
                connection.getresponse().read()

            pairs = [
                (milliseconds(post), milliseconds(lambda: model.predict(file)))
                for _ in range(REPEATS)
            ]
            return median(served for served, _ in pairs), median(direct for _, direct in pairs)

        model.predict(files[0])
        timed = {file: times(file) for file in files}
    served, direct = (median(column) for column in zip(*timed.values(), strict=True))
    slow = [file.name for file, (ours, python) in timed.items() if ours > 1.5 * python + 5]
    print(f"Warm request: median {served:.1f} ms, against {direct:.1f} ms in Python")
    print(f"Over 1.5 times plus 5 ms: {len(slow)} of {len(files)} files", *slow)
    return served <= 1.5 * direct + 5


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("--good", type=Path, nargs="+", required=True, metavar="FOLDER")
    parser.add_argument("--bad", type=Path, nargs="+", required=True, metavar="FOLDER")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--requests", type=int, default=2000)
    args = parser.parse_args()
    good, bad = (
        sorted(file for folder in folders for file in folder.iterdir() if file.is_file())
        for folders in (args.good, args.bad)
    )
    expected = command_line_entries(args.model, good + bad)
    misfiled = [
        file.name
        for file, entry in expected.items()
        if (entry["status"] in ("ok", "unknown")) != (file in good)
    ]
    print(f"{len(good)} good and {len(bad)} bad files; misjudged: {misfiled or 'none'}")
    with serving(args.model) as (url, server):
        held = load(url, server, expected, args.clients, args.requests)
        quick = latency(url, utterkin.load(args.model), good)
    return int(bool(misfiled) or not held or not quick)


if __name__ == "__main__":
    sys.exit(main())
