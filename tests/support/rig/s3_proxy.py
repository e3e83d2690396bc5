"""A proxy before the mock S3 server, which fails the requests that a test chooses."""

import os
import threading
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

_STATUSES = {"AccessDenied": 403, "InternalError": 500, "SlowDown": 503}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.choose_fault(f"{self.command} {unquote(self.path)}" + " range" * ("Range" in self.headers))
        self.close_connection = True
        with suppress(ConnectionError):
            if fault in _STATUSES:
                error = f"<Error><Code>{fault}</Code><Message>{fault}</Message></Error>".encode()
                self._answer(_STATUSES[fault], [("Content-Length", len(error))], error * (self.command != "HEAD"))
            elif fault == "silence":
                self.rfile.read()  # until the client gives up
            elif fault != "hang-up":
                status, headers, content = self._forward(body)
                if fault != "lost answer":
                    self._answer(status, headers, content[: len(content) // 2] if fault == "half a body" else content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def _forward(self, body):
        with closing(HTTPConnection(urlsplit(os.environ["AWS_ENDPOINT_URL"]).netloc)) as s3:
            s3.request(self.command, self.path, body, {k: v for k, v in self.headers.items() if k != "Expect"})
            answer = s3.getresponse()
            return answer.status, answer.getheaders(), answer.read()

    def _answer(self, status, headers, content):
        self.send_response_only(status)
        for name, value in (dict(headers) | {"Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)


class _Proxy(ThreadingHTTPServer):
    request_queue_size = 128

    def choose_fault(self, request):
        """For tests to replace. A request reads like `GET /bucket/key`, and `range` follows if it is for a part."""


@contextmanager
def s3_proxy():
    with _Proxy(("127.0.0.1", 0), _Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
