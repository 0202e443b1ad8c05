"""Headless Chromium, driven through its DevTools protocol on a pipe."""

import json
import os
import select
import shutil
import subprocess

_NAMES = ("chromium", "chromium-browser", "google-chrome")
PROGRAM = next(filter(None, map(shutil.which, _NAMES)), None) if os.name == "posix" else None
_PATIENCE_SECONDS = 60
_FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-first-run",
    "--hide-scrollbars",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Browser:
    def __init__(self, profile):
        flags = [*_FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        # Chromium reads commands from descriptor 3 and answers on 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", PROGRAM, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self._unread, self._sent, self._tab, self._events = b"", 0, {}, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.communicate()

    def open(self, url, width):
        """Load a page, and return the addresses that were requested meanwhile."""
        if not self._tab:
            target = self.call("Target.createTarget", url="about:blank")
            self._tab = self.call("Target.attachToTarget", flatten=True, **target)
            self.call("Page.enable")
            self.call("Network.enable")
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **screen)
        self._events.clear()
        loader = self.call("Page.navigate", url=url)["loaderId"]
        while not any(e["frame"]["loaderId"] == loader for e in self._seen("Page.frameNavigated")):
            self._events.append(self._receive())
        self.evaluate(
            "new Promise(done => document.readyState == 'complete' ? done() : onload = done)"
        )
        return [event["request"]["url"] for event in self._seen("Network.requestWillBeSent")]

    def evaluate(self, script):
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def call(self, method, **params):
        self._sent += 1
        command = {"id": self._sent, "method": method, "params": params, **self._tab}
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self._receive()).get("id") != self._sent:
            self._events.append(message)
        assert "error" not in message, message
        return message["result"]

    def _seen(self, method):
        return [event["params"] for event in self._events if event.get("method") == method]

    def _receive(self):
        answers = self._process.stdout
        while b"\0" not in self._unread:
            assert select.select([answers], [], [], _PATIENCE_SECONDS)[0], "Chromium is silent"
            chunk = answers.read(2**20)
            assert chunk, "Chromium has exited"
            self._unread += chunk
        message, self._unread = self._unread.split(b"\0", 1)
        return json.loads(message)
