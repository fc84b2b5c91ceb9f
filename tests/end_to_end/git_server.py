"""Git over HTTP with a password, on loopback: git_server.py FOLDER.

It serves the bare repositories under FOLDER through git's own http-backend, and takes the password
from the variable PASSWORD. Each request that finds it in the arguments of some process leaves the
file FOLDER/leaked.
"""

import base64
import contextlib
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FOLDER = Path(sys.argv[1])
PASSWORD = os.environ["PASSWORD"].encode()


def look_for_leaks():
    for arguments in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if PASSWORD in arguments.read_bytes():
                (FOLDER / "leaked").touch()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        look_for_leaks()
        body = self.rfile.read(int(self.headers.get("Content-Length", "0")))
        given = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic "))
        if given.partition(b":")[2] != PASSWORD:
            # A careless server repeats what it was sent, and git prints that.
            head = b'WWW-Authenticate: Basic realm="git"\r\nContent-Type: text/plain'
            self.answer(401, head, b"not accepted: " + given)
            return
        path, _, query = self.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(FOLDER),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REMOTE_USER": "lane",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        backend = subprocess.run(
            ["git", "http-backend"], input=body, env=variables, capture_output=True, check=False
        )
        head, _, content = backend.stdout.partition(b"\r\n\r\n")
        self.answer(int(head[8:11]) if head.startswith(b"Status: ") else 200, head, content)

    def do_POST(self):
        self.do_GET()

    def answer(self, status, head, content):
        self.wfile.write(b"HTTP/1.0 %d -\r\n%s\r\n\r\n%s" % (status, head, content))


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(f"Listening on 127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
