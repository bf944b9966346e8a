"""Downloads, from a mirror on loopback that misbehaves."""

import gzip
import hashlib
import http.server
import os
import subprocess
import threading
import time

import pytest
from fleet import BIN, FASHION_MNIST, Fleet


class Mirror(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.requests.append((self.path, start))
        if self.path not in self.server.files:
            self.send_error(404)
            return
        body = self.server.files[self.path]
        self.send_response(206 if start else 200)
        self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.send_header("Content-Length", len(body) - start)
        self.send_header("ETag", f'"{hashlib.sha256(b"what it should be").hexdigest()}"')
        self.end_headers()
        self.wfile.write(body[start:] if start else body[: len(body) // 2])  # Each first try is cut off.


@pytest.fixture
def mirror(tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files, server.requests = {}, []
        threading.Thread(target=server.serve_forever).start()
        server.fleet = Fleet(tmp_path)
        url = f"http://127.0.0.1:{server.server_port}"
        server.fleet.env |= {"MNIST_MIRROR": url, "HF_ENDPOINT": url, "no_proxy": "127.0.0.1"}
        try:
            with server.fleet:
                yield server
        finally:
            server.shutdown()


@pytest.mark.skipif(not FASHION_MNIST.exists(), reason="needs Debian's dataset-fashion-mnist")
def test_a_data_set_is_resumed_verified_and_then_cached(mirror):
    mirror.files = {f"/fashion-mnist/{file.name}": file.read_bytes() for file in FASHION_MNIST.iterdir()}
    for _ in range(2):
        run = mirror.fleet.run("mnist-train", "data=fashion-mnist", "--duration", "100ms")
        assert run["environment"]["data"].startswith("60000 train images")
        halves = [(path, start) for path, body in mirror.files.items() for start in (0, len(body) // 2)]
        assert sorted(mirror.requests) == sorted(halves)


def test_a_file_with_the_wrong_checksum_is_not_kept(mirror):
    mirror.files = {
        "/mnist/train-images-idx3-ubyte.gz": gzip.compress(b"something else"),
        "/a/b/resolve/main/model.safetensors": b"damaged",
    }
    for setting in ("data=mnist", "weights=a/b"):
        run = mirror.fleet.run("mnist-train", setting, status=1)
        assert run["reason"] == "download"
        assert run["message"].endswith("its checksum is wrong")
    assert not [file for file in (mirror.fleet.home / "agent" / "cache").rglob("*") if file.is_file()]


def test_a_model_that_does_not_exist_is_named(mirror):
    assert (
        mirror.fleet.run("transformer-infer", "weights=no/such", status=1)["message"]
        == "Hugging Face's no/such has no config.json"
    )


class Refusing(http.server.BaseHTTPRequestHandler):
    """Gives each request the next of the server's answers, and then 404."""

    def do_GET(self):
        self.server.requests.append((time.monotonic(), self.headers.get("Authorization")))
        status, headers = self.server.answers.pop(0) if self.server.answers else (404, {})
        self.send_response(status)
        for name, text in headers.items():
            self.send_header(name, text)
        self.end_headers()


@pytest.fixture
def hub(tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever).start()

        def ask(*answers, **variables):
            """Returns what the runner said, and the time and the token of each request."""
            server.answers, server.requests = list(answers), []
            env = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HOME": tmp_path, **variables}
            command = [BIN / "regatta-runner", "run", "mnist-train", "weights=a/b", f"--cache={tmp_path}"]
            done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
            return done.stderr, server.requests

        try:
            yield ask
        finally:
            server.shutdown()


def test_a_rate_limit_is_waited_out_and_a_servers_fault_is_tried_again_later(hub):
    said, requests = hub((429, {"RateLimit": '"resolvers";r=0;t=1'}), (503, {}))
    limited, failed, answered, *_ = (when for when, _ in requests)
    assert failed - limited >= 1
    assert answered - failed >= 1
    assert "has no model.safetensors" in said


def test_a_wait_that_is_too_long_fails_at_once_and_suggests_a_token(hub):
    said, requests = hub((429, {"Retry-After": "3600"}))
    assert len(requests) == 1
    assert "3600 s" in said
    assert "set HF_TOKEN" in said


@pytest.mark.parametrize(
    ("status", "token", "cause"),
    [
        (401, "", "a/b is mistyped"),
        (401, "hf_stale", "HF_TOKEN is probably wrong"),
        (403, "hf_good", "gated"),
    ],
)
def test_a_refusal_is_not_tried_again_and_has_its_likely_cause(hub, status, token, cause):
    said, requests = hub((status, {}), HF_TOKEN=token)
    assert len(requests) == 1
    assert cause in said
    assert "hf_" not in said


def test_the_token_is_trimmed_and_comes_from_the_login_unless_a_variable_has_one(hub, tmp_path):
    (tmp_path / ".cache" / "huggingface").mkdir(parents=True)
    (tmp_path / ".cache" / "huggingface" / "token").write_text("hf_login\n")

    def sent(**variables):
        return hub(**variables)[1][0][1]

    assert sent() == "Bearer hf_login"
    assert sent(HF_TOKEN=" hf_set\r\n") == "Bearer hf_set"
    assert sent(HF_HOME=tmp_path / "elsewhere") is None
    assert sent(HF_HUB_DISABLE_IMPLICIT_TOKEN="1") is None


class Slow(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        time.sleep(2)  # So that a second download would overlap.
        self.send_response(200)
        self.send_header("Content-Length", 2)
        self.end_headers()
        self.wfile.write(b"{}")


def test_runners_that_want_one_file_at_once_download_it_once(tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Slow) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever).start()
        variables = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1"}
        command = [
            BIN / "regatta-runner",
            "run",
            "transformer-infer",
            "weights=a/b",
            "mode=eager",
            f"--cache={tmp_path}",
        ]
        for runner in [subprocess.Popen(command, env=os.environ | variables) for _ in range(2)]:
            runner.wait()
        server.shutdown()
    assert server.requests.count("/a/b/resolve/main/config.json") == 1
    assert (tmp_path / "models/a/b/config.json").read_text() == "{}"
