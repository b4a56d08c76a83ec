"""Real processes that pass for coding agents, and real repositories for them to work in."""

import json
import os
import shlex
import subprocess

from tests import support

_OBEY = '#!/bin/sh\nwhile IFS= read -r line; do eval "$line"; printf "\\n@@ %s\\n" $?; done\n'
NAMES = {"claude": "claude-code", "codex": "codex", "gemini": "gemini-cli"}


def git(folder, *arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "commit.gpgsign=false"]
    command = ["git", "-C", str(folder), *identity, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def repository(folder):
    (folder / "src").mkdir(parents=True)
    for name in ("src/a.py", "src/b.py", "README.md"):
        (folder / name).write_text(f"{folder}\n")
    git(folder, "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "first")
    return folder


def event(name, session, folder, **fields):
    return {"hook_event_name": name, "session_id": session, "cwd": str(folder), **fields}


def edit(path):
    return {"tool_name": "Edit", "tool_input": {"file_path": str(path)}}


def shell(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def hook(home, given, agent="claude-code", **options):
    """The hook's reply, from a process of its own."""
    done = support.run(home, "hook", agent, input=json.dumps(given), **options)
    return json.loads(done.stdout or "{}")


def context(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


class Agent:
    """A shell script of an agent's name, which runs what it is told to as its children."""

    def __init__(self, script, home, folder, session, arguments=(), **environment):
        if not script.exists():
            script.write_text(_OBEY)
        self.name, self.home, self.folder, self.session = NAMES[script.name], home, folder, session
        self.process = subprocess.Popen(
            ["sh", script, *arguments],
            cwd=folder,
            env=os.environ | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.pid = self.process.pid
        self.run("true")

    def run(self, line, status=0):
        print(line, file=self.process.stdin, flush=True)
        output = ""
        while not (row := self.process.stdout.readline()).startswith("@@ "):
            assert row, "the stand-in has gone"
            output += row
        assert row == f"@@ {status}\n", output
        return output.strip()

    def sayso(self, *arguments, status=0, environment=""):
        command = shlex.join(support.command(self.home, "--json", *arguments))
        return json.loads(self.run(f"{environment} {command} </dev/null", status))

    def hook(self, name, **fields):
        given = shlex.quote(json.dumps(event(name, self.session, self.folder, **fields)))
        command = shlex.join(support.command(self.home, "hook", self.name))
        return json.loads(self.run(f"printf %s {given} | {command}") or "{}")

    def crash(self):
        self.process.kill()
        self.process.communicate()
