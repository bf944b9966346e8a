"""Downloads, from a mirror on loopback that misbehaves."""

import gzip
import hashlib
import http.server
import threading

import pytest
from fleet import FASHION_MNIST, Fleet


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
