"""An OpenAI-compatible server whose replies a test scripts. It also runs as a program."""

import contextlib
import itertools
import json
import os
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROBE_TOKENS = 2  # What the load generator's first small requests ask for.


def event(**fields):
    return f"data: {json.dumps(fields)}\n\n"


def token(text=" a", finish_reason=None):
    return event(choices=[{"text": text, "finish_reason": finish_reason}])


def ending(request, tokens=None, finish_reason="length", **usage):
    words = len((request.get("prompt") or request["messages"][-1]["content"]).split())
    usage = {"prompt_tokens": words + 1, "completion_tokens": tokens or request["max_tokens"], **usage}
    return token("", finish_reason) + event(choices=[], usage=usage) + "data: [DONE]\n\n"


def plain(request):
    """A script yields text to send, or seconds to wait. It may first yield a status other than 200."""
    for _ in range(request["max_tokens"]):
        yield 0.002
        yield token()
    yield ending(request)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.stream(iter([json.dumps({"data": [{"id": "scripted"}]})]))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request |= {"path": self.path, "authorization": self.headers["Authorization"]}
        is_probe = request["max_tokens"] == PROBE_TOKENS and not self.server.scripts_probes
        (self.server.probes if is_probe else self.server.requests).append(request)
        self.stream((plain if is_probe else self.server.script)(request))

    def stream(self, steps):
        first = next(steps)
        self.send_response(first if isinstance(first, int) else 200)
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.take(first)
        for step in steps:
            self.take(step)
        self.wfile.write(b"0\r\n\r\n")

    def take(self, step):
        if isinstance(step, float):
            time.sleep(step)
        elif isinstance(step, str):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(step.encode()), step.encode()))


class ScriptedServer(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, script=plain, port=0, tls=None, scripts_probes=False):
        super().__init__(("127.0.0.1", port), Handler)
        self.script, self.scripts_probes = script, scripts_probes
        self.requests, self.probes = [], []
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http{'s' if tls else ''}://{self.address}/v1"

    def handle_error(self, *_):
        """The load generator closes a connection whose reply is bad."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def one_at_a_time(seconds):
    """A script that serves 1 / seconds requests a second at most."""
    lock = threading.Lock()

    def script(request):
        with lock:
            time.sleep(seconds)
        yield from plain(request)

    return script


def dying_after(requests, script):
    counter = itertools.count()
    return lambda request: script(request) if next(counter) < requests else os._exit(9)


# Its arguments are a port, the seconds that it takes to start, and perhaps the requests that it survives.
if __name__ == "__main__":
    survives = int(sys.argv[3]) if len(sys.argv) > 3 else sys.maxsize
    print(f"pid {os.getpid()} of user {os.getuid()}", flush=True)
    time.sleep(float(sys.argv[2]))
    with contextlib.suppress(KeyboardInterrupt):
        ScriptedServer(dying_after(survives, one_at_a_time(0.02)), int(sys.argv[1])).serve_forever()
