"""Adapters that are of no use, and adapters that misreport the reference: BEHAVIOUR [ARGUMENT]."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

HOSTILE = "</samp></dd><script>alert(1)</script> \x1b[2J\0\ud800 [bold] ]]>"
PROFILES = ["format", "link", "websocket", "routing", "beliefs", "pulse", "team", "groups"]
# A valid id, from the spec's vectors.
KEYS = Path(__file__).parents[2] / "spec" / "sayso_spec" / "vectors" / "keys.json"
NODE = json.loads(KEYS.read_text())["nodes"][0]["text"]


def serve(answer):
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)


def plausible(request, profiles=PROFILES):
    """Says that all is well, and has no node."""
    return {
        "name": "fake",
        "profiles": profiles,
        "node": NODE,
        "stored": 1,
        "duplicate": 0,
        "refused": [],
        "beliefs": [],
        "verdicts": [],
        "digest": "0" * 64,
    }


def wordy(request, ending):
    """Goes past every limit of what the suite shows, and puts `ending` beyond each."""
    reply = plausible(request) | {"name": "n" * 100 + ending}
    if request["op"] != "unpack":
        return reply
    print(f"first {ending}", *["noise " * 20] * 30, sep="\n", file=sys.stderr, flush=True)
    return reply | {
        "stored": 0,
        "refused": [*(f"code-{at}" for at in range(30)), ending],
        "text": "t" * 200 + ending,
        "deep": json.loads("[" * 12 + json.dumps(ending) + "]" * 12),
        **{f"field{at}": at for at in range(30)},
    }


def hang(pid_file):
    """Leaves a child too, and heeds neither the end of its input nor SIGTERM."""
    child = subprocess.Popen(["sh", "-c", "trap '' TERM; exec sleep 600"])
    with Path(pid_file).open("a") as pids:
        print(os.getpid(), child.pid, file=pids)
    time.sleep(600)


def relay(change):
    command = [sys.executable, "-m", "sayso.interfaces.adapter"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as real:

        def ask(request):
            real.stdin.write(json.dumps(request).encode() + b"\n")
            real.stdin.flush()
            return json.loads(real.stdout.readline())

        serve(lambda request: change(request, ask))


def hostile(request, ask):
    reply = ask(request)
    if request["op"] == "describe":
        return reply | {"name": HOSTILE}
    if "bad-signature" in reply.get("refused", []):
        print(HOSTILE.encode(errors="replace").decode(), file=sys.stderr, flush=True)
        return reply | {"refused": [HOSTILE]}
    return reply


def format_only(request, ask):
    return ask(request) | ({"profiles": ["format"]} if request["op"] == "describe" else {})


def weightless(request, ask):
    return ask(request | ({"weight": 1} if request["op"] == "trust" else {}))


def loses_mail(request, ask):
    return ask(request) | ({"messages": []} if request["op"] == "inbox" else {})


def drops_leavers(request, ask):
    return ask(request | ({"drop": True} if request["op"] == "remove" else {}))


def dies_of_packing(request, ask):
    reply = ask(request)
    if request["op"] == "pack":
        ask({"op": "kill"})
    return reply


def dawdles(request, ask):
    if request["op"] == "claim":
        time.sleep(1.6)
    return ask(request)


RELAYS = hostile, format_only, weightless, loses_mail, drops_leavers, dies_of_packing, dawdles

match sys.argv[1:]:
    case ["exits"]:
        pass
    case ["babbles"]:
        while True:
            print("all is well")
    case ["never-ends-its-line"]:
        while True:
            sys.stdout.write("x" * 65_536)
    case ["empty"]:
        serve(lambda request: {})
    case ["profiles", *listed]:
        serve(lambda request: plausible(request, listed))
    case ["plausible"]:
        serve(plausible)
    case ["wordy", ending]:
        serve(lambda request: wordy(request, ending))
    case ["hangs-on", op, pid_file]:
        serve(lambda request: hang(pid_file) if request["op"] == op else plausible(request))
    case [name]:
        relay({it.__name__: it for it in RELAYS}[name])
