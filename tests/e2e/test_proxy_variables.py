"""Which servers a client reaches through the proxy that its environment names."""

import socketserver
import subprocess
import threading

import pytest
from fleet import BIN, free_address

# This is loopback to the kernel, and another host to Regatta, which never uses a proxy for loopback.
HOST = "::ffff:127.0.0.1"


@pytest.fixture(scope="module")
def token(solo):
    listen = free_address()
    solo.cli("up", "--listen", listen)
    return solo.token("viewer").replace("127.0.0.1", f"[{HOST}]")


@pytest.mark.parametrize(
    ("variables", "proxied"),
    [
        ({}, True),
        ({"NO_PROXY": "lab.example,10.0.0.0/8"}, True),
        ({"NO_PROXY": f"lab.example,{HOST}"}, False),
        ({"NO_PROXY": "*", "no_proxy": "lab.example"}, False),
        ({"no_proxy": "*"}, False),
    ],
)
@pytest.mark.parametrize("name", ["HTTPS_PROXY", "https_proxy"])
def test_no_proxy_is_heeded_in_either_case(token, tmp_path, name, variables, proxied):
    requests = []

    class Refusing(socketserver.StreamRequestHandler):
        def handle(self):
            requests.append(self.rfile.readline().split()[0])

    with socketserver.TCPServer(("127.0.0.1", 0), Refusing) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        env = {
            "REGATTA_HOME": tmp_path,
            "REGATTA_TOKEN": token,
            name: f"http://127.0.0.1:{proxy.server_address[1]}",
        }
        done = subprocess.run([BIN / "regatta", "jobs"], env=env | variables, capture_output=True, timeout=60)
        proxy.shutdown()
    assert (done.returncode, set(requests)) == ((3, {b"CONNECT"}) if proxied else (0, set())), done.stderr
