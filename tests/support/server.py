"""A file server on loopback that answers range requests, redirects, and can misbehave."""

import io
import re
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def zipped(files, prefix="", compression=zipfile.ZIP_STORED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(prefix + name, data)
    return content.getvalue()


class Server(ThreadingHTTPServer):
    """Like GitHub and Hugging Face, it redirects each file's address to a store."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        """By the last part of their path."""
        self.served = []
        """The name and the number of bytes of each answer."""
        self.faults = []
        """How the next answers go wrong: a status, "cut", "stall" or "whole"."""
        self.stalling, self.closing = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose here."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, name = self.server, self.path.rpartition("/")[2]
        if not self.path.startswith("/store/"):
            return self._head(302, {"Location": f"/store/{name}", "Content-Length": 0})
        fault = server.faults.pop(0) if server.faults else None
        if isinstance(fault, int) or name not in server.files:
            return self._head(fault or 404, {"Content-Length": 0})
        content, status, headers = server.files[name], 200, {}
        span = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if span and fault != "whole":
            status, headers = 206, {"Content-Range": f"bytes {span[1]}-{span[2]}/{len(content)}"}
            content = content[int(span[1]) : int(span[2]) + 1]
        server.served.append((name, len(content)))
        self._head(status, headers | {"Content-Length": len(content)})
        self.wfile.write(content[: len(content) // 2] if fault in ("cut", "stall") else content)
        if fault == "stall":
            server.stalling.set()
            server.closing.wait()

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass
