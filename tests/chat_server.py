"""A mock of an OpenAI-compatible server, on loopback."""

import json
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler

from tests.servers import running


@dataclass
class Received:
    """A request, as the server saw it."""

    body: dict
    headers: Message
    prompt: str
    attempt: int  # 1 for the first request with this prompt


@dataclass
class Response:
    status: int
    body: dict | str  # a text is sent as it is
    headers: dict = field(default_factory=dict)


@dataclass
class MockServer:
    url: str = ""
    requests: list = field(default_factory=list)
    attempts: Counter = field(default_factory=Counter)  # by prompt


def completion(content, finish_reason="stop", **fields):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return Response(200, {"choices": [choice], **fields})


def error(status, message, headers=None):
    return Response(status, {"error": {"message": message}}, headers or {})


@contextmanager
def chat_server(answer):
    """`answer(received)` gives the model's text, or a whole Response."""
    server = MockServer()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            prompt = body["messages"][-1]["content"] if self.path.endswith("/chat/completions") else body["prompt"]
            server.attempts[prompt] += 1
            received = Received(body, self.headers, prompt, server.attempts[prompt])
            server.requests.append(received)

            response = answer(received)
            with suppress(ConnectionError):  # the client has stopped waiting
                self.send(response if isinstance(response, Response) else completion(response))

        def send(self, response):
            self.send_response(response.status)
            for name, value in {"Content-Type": "application/json", **response.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            text = response.body if isinstance(response.body, str) else json.dumps(response.body)
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with running(Handler) as address:
        server.url = f"{address}/v1"
        yield server
