"""A model that follows a script, and records what it is sent. Each agent supplies its own API."""

import json
import socket
import threading
from collections import deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler

from tests.agents.steps import Pause

LAST_WORDS = "The script is finished."


@dataclass
class Request:
    body: dict
    # The names of the tools on offer.
    tools: list
    # The prompt of the subagent that sent it, or None for the main conversation.
    subagent: str | None
    # It asks for a title, a summary or the like, and so takes no step of the script.
    side_job: bool

    @property
    def text(self):
        """Every string that was sent, free of JSON's escapes."""
        return "\n".join(strings(self.body))


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings(each)


class ScriptedModel:
    def __init__(self, agent, steps):
        self.agent = agent
        self.requests = []
        self.errors = []
        self.scripts = {}
        self._add_script(None, steps)

    def _add_script(self, prompt, steps):
        self.scripts[prompt] = deque(move for step in steps for move in step(self.agent))

    def answer(self, path, body):
        """The content type and the text of the reply."""
        prompts = "\n".join(self.agent.prompts(body))
        sender = next((each for each in reversed(self.scripts) if each and each in prompts), None)
        tools = self.agent.tools_offered(body)
        side_job = not tools or self.agent.asks_for_summary in prompts
        self.requests.append(Request(body, tools, sender, side_job))
        number = len(self.requests)
        script = () if side_job else self.scripts[sender]
        while script and isinstance(script[0], Pause):
            script.popleft().action()
        call = script.popleft() if script else None
        if call and call.subagent:
            self._add_script(*call.subagent)
        reply = self.agent.reply(path, call, number)
        if isinstance(reply, dict):
            return "application/json", json.dumps(reply)
        return "text/event-stream", "".join(map(_event, reply))

    @contextmanager
    def serving(self, listener):
        def accept():
            with suppress(OSError):
                while True:
                    arguments = (*listener.accept(), self)
                    threading.Thread(target=_serve, args=arguments, daemon=True).start()

        thread = threading.Thread(target=accept)
        thread.start()
        try:
            yield
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()


def _event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"


def _serve(connection, address, model):
    with connection, suppress(ConnectionError):
        _Handler(connection, address, model)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            kind, text = self.server.answer(self.path, json.loads(sent))
        except BaseException as error:  # Raised again in the test's own thread.
            self.server.errors.append(error)
            self.send_error(400)
            return
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
