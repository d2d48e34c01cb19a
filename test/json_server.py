"""A loopback HTTP server whose answer a test sets."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def json_server(path):
    """It keeps the last `request`, and sends `status` and `reply` once `awake` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.awake.wait()
            with suppress(OSError):
                self.send_response(server.status if self.path == path else 404)
                self.end_headers()
                self.wfile.write(server.reply.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.awake = 200, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.awake.set()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.awake.set()
            server.shutdown()
