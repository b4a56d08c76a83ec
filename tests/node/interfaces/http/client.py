"""A plain HTTP client, and the API served from a thread of the test's own process."""

import http.client
import json
from contextlib import closing, contextmanager, suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import trio

from sayso.core.dialling import run_in_thread
from sayso.interfaces.http.server import HttpServer
from tests.support import PATIENCE, context_of


class Answer(NamedTuple):
    status: int
    headers: Any
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def failure(self):
        assert self.json.keys() == {"error", "code"}
        return self.status, self.json["code"]


class Event(NamedTuple):
    name: str
    id: str | None
    data: Any


class Client:
    def __init__(self, url, token=None):
        self.url, self.token = url, token
        self.address = urlsplit(url).netloc

    def holding(self, token):
        return Client(self.url, token)

    def open(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection(self.address, timeout=PATIENCE)
        bearer = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        # A server that refuses a body may answer and hang up before all of it is sent.
        with suppress(BrokenPipeError):
            connection.request(method, path, body, bearer | (headers or {}))
        return connection

    def send(self, method, path, body=None, headers=None):
        with closing(self.open(method, path, body, headers)) as connection:
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())

    def get(self, path, headers=None):
        return self.send("GET", path, None, headers)

    def post(self, operation, /, **parameters):
        return self.send("POST", f"/v1/{operation}", json.dumps(parameters))

    def call(self, operation, /, **parameters):
        answer = self.post(operation, **parameters)
        assert answer.status == 200, answer.text
        return answer.json

    @contextmanager
    def events(self, query="", since=None):
        headers = {"Last-Event-ID": since} if since else {}
        with closing(self.open("GET", f"/v1/events{query}", None, headers)) as connection:
            response = connection.getresponse()
            assert response.status == 200, response.read()
            assert response.headers.get_content_type() == "text/event-stream"
            yield _events(response)


def _events(response):
    fields = {}
    for line in response:
        name, _, value = line.decode().rstrip("\n").partition(": ")
        fields[name] = value
        if line == b"\n":
            if "event" in fields:
                yield Event(fields["event"], fields.get("id"), json.loads(fields["data"]))
            fields = {}


def next_named(events, name):
    return next(each for each in events if each.name == name)


@contextmanager
def served(node, *names, **options):
    """Gives a client with no token."""

    async def run(url):
        async with trio.open_nursery() as nursery:
            url.set_result(await nursery.start(HttpServer(context_of(node), "0", names).run))

    with node.serving(**options), run_in_thread(run) as url:
        yield Client(url)
