"""A receiver of webhooks on loopback, and a few things that tests of daily work share."""

import json
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from fleet import BIN, ROOT, wait_for

GIT_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in {"NAME": "Test", "EMAIL": "test@example.com"}.items()
}


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)


def shell_of(fleet, script, folder, status=0, **variables):
    environment = fleet.env | GIT_IDENTITY | {name: str(value) for name, value in variables.items()}
    environment |= {"PATH": f"{BIN}:{environment['PATH']}", "PYTHONPATH": str(ROOT / "python")}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def is_signed(secret, request):
    """By the code that the manual gives."""
    names = {}
    exec(code_blocks("notifications.md", "python")[0], names)
    return names["is_signed"](secret, request["headers"], request["body"])


class Receiver(ThreadingHTTPServer):
    """Answers with `status`, once `answering` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hooks/private-part"
        self.status, self.requests, self.answering = 200, [], threading.Event()
        self.answering.set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def taken(self, event=None):
        messages = [json.loads(each["body"]) for each in self.requests if each["status"] == 200]
        return [message for message in messages if event in (None, message.get("event"))]

    def await_message(self, event=None):
        return wait_for(lambda: self.taken(event))[0]

    def __exit__(self, *_):
        self.answering.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.status
        self.server.requests.append({"headers": dict(self.headers), "body": body, "status": status})
        self.server.answering.wait()
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass
