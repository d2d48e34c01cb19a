"""Loopback servers that go wrong in the ways that model servers do."""

import gzip
import json
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain, repeat

_OK = b"HTTP/1.0 200 OK\r\n\r\n"


def completion(text, finish_reason="stop"):
    return json.dumps({"choices": [{"message": {"content": text}, "finish_reason": finish_reason}]})


# Name: (the pieces that it sends, seconds between them, words of the error). Silence is b"".
FAULTS = {
    "dead": (None, 0, "does not answer: ConnectError"),
    "silent": (lambda: repeat(b""), 0.02, "does not answer within"),
    "hangs up": (list, 0, "does not answer"),
    "trickles headers": (lambda: chain([_OK[:-2] + b"X: "], repeat(b"x")), 0.02, "within"),
    "trickles a body": (lambda: chain([_OK], repeat(b" ")), 0.02, "does not answer within"),
    "endless": (lambda: chain([_OK], repeat(b" " * 65536)), 0, "more than 1,000,000 bytes"),
    "huge": (lambda: [_OK + completion("x" * 2_000_000).encode()], 0, "more than"),
    "huge when unpacked": (
        lambda: [_OK[:-2] + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b" " * 2_000_000)],
        0,
        "more than",
    ),
    "not HTTP": (lambda: [b"\x00\xffhello\r\n\r\n"], 0, "does not answer"),
    "not JSON": (lambda: [_OK + b"<html>It works!</html>"], 0, "no chat completion"),
    "other JSON": (lambda: [_OK + b'{"choices": []}'], 0, "no chat completion"),
    "deep JSON": (lambda: [_OK + b"[" * 100_000], 0, "no chat completion"),
    "overloaded": (lambda: [b"HTTP/1.0 503 Busy\r\n\r\nlater"], 0, "answered 503"),
    "cut short": (lambda: [_OK + completion("1. Pick", "length").encode()], 0, "did not finish"),
}


@contextmanager
def faulty_server(fault):
    """Yields its /v1 address."""
    pieces, pause, _ = FAULTS[fault]
    if pieces is None:
        with socket.socket() as unheard:  # bound, so that the port stays ours, but not listening
            unheard.bind(("127.0.0.1", 0))
            yield f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        return
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            with suppress(OSError):
                for piece in pieces():
                    self.wfile.write(piece)
                    if over.wait(pause):
                        break

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            over.set()
            server.shutdown()
