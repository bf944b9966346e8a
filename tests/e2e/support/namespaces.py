"""Several hosts on one machine."""

import contextlib
import os
import shutil
import subprocess

import pytest


def can_unshare():
    return shutil.which("ip") and subprocess.run(["unshare", "--net", "--mount", "true"]).returncode == 0


needs_namespaces = pytest.mark.skipif(
    os.geteuid() != 0 or not can_unshare(), reason="namespaces need root and iproute2"
)


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True)


@contextlib.contextmanager
def two_hosts():
    """Yields the starts of commands for two network namespaces, at 192.0.2.1 and 192.0.2.2."""
    names = [f"regatta-{os.getpid()}-{side}" for side in "ab"]
    with contextlib.ExitStack() as stack:
        for name in names:
            ip("netns", "add", name)
            stack.callback(ip, "netns", "delete", name)
        ip("-n", names[0], "link", "add", "wire", "type", "veth", "peer", "wire", "netns", names[1])
        for number, name in enumerate(names, 1):
            ip("-n", name, "address", "add", f"192.0.2.{number}/24", "dev", "wire")
            for link in ("lo", "wire"):
                ip("-n", name, "link", "set", link, "up")
        yield [["ip", "netns", "exec", name] for name in names]
