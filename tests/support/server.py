"""A file server on loopback that acts as Hugging Face's hub is reported to, and can misbehave."""

import io
import re
import threading
import time
import zipfile
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def zipped(files, prefix="", compression=zipfile.ZIP_STORED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(prefix + name, data)
    return content.getvalue()


class Server:
    """Its hub redirects each request to its store, by a link that serves only the same range."""

    def __init__(self):
        self.files = {}
        """By the last part of their path."""
        self.served = []
        """The name and the number of bytes of each answer."""
        self.faults = []
        """How the store's next answers go wrong: a status, one with its headers, "cut", "stall",
        "whole" or "long"."""
        self.hub_faults = []
        """The same for the hub: a status, one with its headers, or "hang up"."""
        self.limit, self.window_s = float("inf"), 300
        """The hub answers this many requests in each window, and the others with 429."""
        self.latency_s = 0
        self.requests = []
        """The host ("hub" or "store"), the client's port and the Authorization of each."""
        self.counts = Counter()
        """Of "connections", of answers by their status, and the most requests "at once"."""
        self.stalling, self.closing = threading.Event(), threading.Event()
        self.lock, self.answering = threading.Lock(), 0
        self._window_end_s = self._used = 0
        self._hosts = [_Host(self, name) for name in ("hub", "store")]
        self.url, self.store_url = (f"http://127.0.0.1:{h.server_port}" for h in self._hosts)

    def refusal(self):
        """Counts a request against the limit."""
        now_s = time.monotonic()
        if now_s >= self._window_end_s:
            self._window_end_s, self._used = now_s + self.window_s, 0
        self._used += 1
        headers = {"RateLimit": f'"resolvers";r=0;t={int(self._window_end_s - now_s)}'}
        return (429, headers) if self._used > self.limit else None

    def close(self):
        self.closing.set()
        for host in self._hosts:
            host.shutdown()
            host.server_close()


class _Host(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, site, name):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.site, self.name = site, name
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose here."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.site = self.server.site
        self._count("connections")

    def do_GET(self):
        site, is_hub = self.site, self.server.name == "hub"
        name, span = self.path.rpartition("/")[2], self.headers.get("Range", "all")
        with site.lock:
            port, token = self.client_address[1], self.headers.get("Authorization")
            site.requests.append((self.server.name, port, token))
            faults = site.hub_faults if is_hub else site.faults
            fault = faults.pop(0) if faults else site.refusal() if is_hub else None
            site.answering += 1
            site.counts["at once"] = max(site.counts["at once"], site.answering)
        site.closing.wait(site.latency_s)
        with site.lock:
            site.answering -= 1
        self.close_connection |= isinstance(fault, str)
        if isinstance(fault, int | tuple):
            self._head(*fault if isinstance(fault, tuple) else (fault, {}))
        elif is_hub:
            if fault != "hang up":
                self._head(302, {"Location": f"{site.store_url}/{span}/{name}"})
        elif self.path != f"/{span}/{name}":
            self._head(403, {})
        elif name not in site.files:
            self._head(404, {})
        else:
            self._send(name, span, fault)

    def _send(self, name, span, fault):
        content, status, headers = memoryview(self.site.files[name]), 200, {}
        if (ends := re.fullmatch(r"bytes=(\d+)-(\d+)", span)) and fault != "whole":
            status, headers = 206, {"Content-Range": f"bytes {ends[1]}-{ends[2]}/{len(content)}"}
            content = content if fault == "long" else content[int(ends[1]) : int(ends[2]) + 1]
        self.site.served.append((name, len(content)))
        self._head(status, headers | {"Content-Length": len(content)})
        self.wfile.write(content[: len(content) // 2] if fault in ("cut", "stall") else content)
        if fault == "stall":
            self.site.stalling.set()
            self.site.closing.wait()

    def _head(self, status, headers):
        self._count(status)
        self.send_response(status)
        for name, value in ({"Content-Length": 0} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()

    def _count(self, what):
        with self.site.lock:
            self.site.counts[what] += 1

    def log_message(self, *_):
        pass
