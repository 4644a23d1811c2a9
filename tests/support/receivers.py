"""Receivers of webhooks on loopback: real HTTP servers that can also behave badly."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from harness.servers import wait_until


class Call(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def changes(self):
        return json.loads(self.body)["changes"]


def status(code, **headers):
    def answer(handler):
        handler.send_response(code)
        for name, value in headers.items():
            handler.send_header(name.replace("_", "-"), value)
        handler.send_header("content-length", "0")
        handler.end_headers()

    return answer


def raw(start, then=b"", *, every=0.0):
    """Write `start`, and after it `then` for as long as the caller listens."""

    def answer(handler):
        handler.wfile.write(start)
        while then and not handler.server.released.wait(every):
            handler.wfile.write(then)

    return answer


def hang(handler):
    """Accept the call only once the test sets `released`."""
    handler.server.released.wait()
    status(200)(handler)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        answer = self.server.answer
        self.server.calls.append(Call(self.path, dict(self.headers), body))
        with suppress(OSError):
            answer(self)

    def log_message(self, *_arguments):
        pass


class Receiver(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer, tls):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.answer = answer
        self.calls = []
        self.released = threading.Event()
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}/hook"

    def changes(self):
        """In the order of their arrival, with any repeats."""
        return [change for call in list(self.calls) for change in call.changes]

    def wait_for_calls(self, count):
        wait_until(lambda: len(self.calls) >= count, seconds=120, every=0.01)


@contextmanager
def receiver(answer=None, *, tls=None):
    with Receiver(answer or status(204), tls) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()
