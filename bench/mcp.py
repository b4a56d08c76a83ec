"""How long `sayso mcp` takes to list its tools: `python -m bench.mcp [OTHER_SAYSO ...]`."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

_CLIENT = {"capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
_MESSAGES = (
    {"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", **_CLIENT}},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
)


def seconds_to_list(command: list[str], environment: dict[str, str]) -> float:
    start, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, text=True) as server:
        assert server.stdin and server.stdout
        for message in _MESSAGES:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                result = json.loads(server.stdout.readline())["result"]
        assert result["tools"]
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("others", nargs="*", help="the `sayso` program of another release")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    ours = [sys.executable, "-m", "sayso", "mcp"]
    commands = {"all tools": ours, "daily tools": [*ours, "--tools", "daily"]}
    commands |= {each: [each, "mcp"] for each in options.others}
    with tempfile.TemporaryDirectory() as scratch:
        # All start from compiled modules, as they do once installed. The first round makes those.
        environment = os.environ | {"PYTHONPYCACHEPREFIX": scratch, "SAYSO_HOME": scratch}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        _, *rounds = [
            [seconds_to_list(each, environment) for each in commands.values()]
            for _ in range(options.rounds + 1)
        ]
    medians = [statistics.median(each) for each in zip(*rounds, strict=True)]
    for name, median in zip(commands, medians, strict=True):
        print(f"{median * 1000:6.0f} ms  {median / medians[0]:5.2f}x  {name}")


if __name__ == "__main__":
    main()
