"""Drives headless Chromium through its DevTools pipe. It can reach only loopback."""

import json
import shutil
import subprocess
import tempfile
import time
from typing import Any, Self

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
OPTIONS = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--no-proxy-server",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-pipe",
]
KEY_CODES = {"Tab": 9, "Enter": 13, " ": 32}


class Chromium:
    """One tab. `problems` gathers script errors and breaches of the content policy."""

    def __enter__(self) -> Self:
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # Chromium takes the pipe as descriptors 3 and 4.
        shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh"]
        self.process = subprocess.Popen(
            [*shell, str(CHROMIUM), *OPTIONS, f"--user-data-dir={self.profile.name}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.unread = b""
        self.calls = 0
        self.session: dict[str, str] = {}
        self.problems: list[str] = []
        self.requested: list[str] = []
        tab = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=tab, flatten=True)
        for domain in ("Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.set_screen(1280, 800)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.communicate()
        self.profile.cleanup()

    def next_message(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.unread:
            if not (more := self.process.stdout.read(1 << 20)):
                raise ChildProcessError("Chromium has exited")
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        return json.loads(text)

    def call(self, method: str, **params: object) -> Any:
        assert self.process.stdin
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self.next_message()).get("id") != self.calls:
            event, details = message.get("method"), message.get("params")
            if event == "Runtime.exceptionThrown":
                self.problems.append(str(details["exceptionDetails"]))
            elif event == "Log.entryAdded" and details["entry"]["source"] == "security":
                self.problems.append(details["entry"]["text"])
            elif event == "Network.requestWillBeSent":
                self.requested.append(details["request"]["url"])
        if "error" in message:
            raise ChildProcessError(f"{method}: {message['error']['message']}")
        return message["result"]

    def evaluate(self, script: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise ValueError(f"{script}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def wait_until(self, condition: str) -> None:
        deadline = time.monotonic() + 60
        while True:
            try:
                if self.evaluate(f"Boolean({condition})"):
                    return
            except ChildProcessError:  # It does not answer while one page replaces another.
                if self.process.poll() is not None:
                    raise
            if self.problems or time.monotonic() > deadline:
                raise TimeoutError(f"{condition} never came true: {self.problems}")
            time.sleep(0.02)

    def leave_page(self) -> None:
        """Call this before whatever leads to another page, and `await_page` after it."""
        self.evaluate("delete document.body.dataset.drawn")

    def await_page(self) -> str:
        """Returns its text."""
        self.wait_until("document.body?.dataset.drawn")
        return str(self.evaluate("document.body.innerText"))

    def open(self, url: str) -> str:
        self.leave_page()
        self.call("Page.navigate", url=url)
        return self.await_page()

    def press(self, key: str) -> None:
        text = {"Enter": "\r", " ": " "}.get(key, "")
        for kind in ("keyDown", "keyUp"):
            self.call(
                "Input.dispatchKeyEvent", type=kind, key=key, text=text, windowsVirtualKeyCode=KEY_CODES[key]
            )

    def set_screen(self, width: int, height: int, dark: bool = False) -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.call("Emulation.setEmulatedMedia", features=[scheme])
