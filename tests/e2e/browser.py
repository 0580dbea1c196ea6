"""Chromium and Firefox without a display, both driven by WebDriver BiDi."""

import base64
import json
import os
import re
import shutil
import signal
import subprocess
import zlib

import pytest
import websocket
from live import eventually

BROWSERS = ["chromium", "firefox-esr"]
DESKTOP, PHONE = (1280, 900), (375, 700)

# Neither may look up a name, so neither calls home.
CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-background-networking",
                  "--disable-component-update",
                  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"]
FIREFOX_PREFERENCES = {"network.dns.disabled": True, "network.trr.mode": 5,
                       "network.captive-portal-service.enabled": False,
                       "network.connectivity-service.enabled": False,
                       "dom.ipc.processPrelaunch.enabled": False}


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def launch_chromium(folder):
    flags = [*CHROMIUM_FLAGS, f"--user-data-dir={folder}/profile"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    options = {"goog:chromeOptions": {"binary": program("chromium"), "args": flags}}
    return [program("chromedriver"), "--port=0"], r"successfully on port (\d+)", options


def launch_firefox(folder):
    (folder / "user.js").write_text("".join(
        f"user_pref({json.dumps(key)}, {json.dumps(value)});\n"
        for key, value in FIREFOX_PREFERENCES.items()))
    command = [program("firefox-esr"), "--headless", "--no-remote", "--profile", folder,
               "--remote-debugging-port=0"]
    return command, r"BiDi listening on ws://[^\s]*:(\d+)", {}


class Browser:
    """Use it in `with`. `complaints` has all that pages have written to the console."""

    def __init__(self, name, folder):
        launch = launch_chromium if name == "chromium" else launch_firefox
        command, self.announcement, self.capabilities = launch(folder)
        self.log = folder / "log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True,
                                            env={**os.environ, "HOME": str(folder)})
        self.complaints, self.calls = [], 0

    def __enter__(self):
        try:
            port = eventually(lambda: re.search(self.announcement, self.log.read_text()), 180)[1]
            self.socket = websocket.create_connection(
                f"ws://127.0.0.1:{port}/session", timeout=180, suppress_origin=True,
                http_no_proxy=["127.0.0.1"])
            self.call("session.new", capabilities={"alwaysMatch": self.capabilities})
            self.context = self.call("browsingContext.create", type="tab")["context"]
            self.call("session.subscribe", events=["log.entryAdded"], contexts=[self.context])
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def call(self, method, **parameters):
        self.calls += 1
        self.socket.send(json.dumps({"id": self.calls, "method": method, "params": parameters}))
        while (message := json.loads(self.socket.recv())).get("id") != self.calls:
            if message.get("method") == "log.entryAdded":
                self.complaints.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url, size=DESKTOP):
        self.call("browsingContext.setViewport", context=self.context,
                  viewport={"width": size[0], "height": size[1]})
        self.call("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def evaluate(self, expression):
        """Its value, by way of JSON. `$` and `$$` find one element and all."""
        source = f"""{{
            const $ = (selector) => document.querySelector(selector);
            const $$ = (selector) => [...document.querySelectorAll(selector)];
            JSON.stringify(({expression}) ?? null);
        }}"""
        done = self.call("script.evaluate", expression=source, awaitPromise=False,
                         target={"context": self.context})
        assert done["type"] == "success", done
        return json.loads(done["result"]["value"])

    def texts(self, selector):
        """Of those in sight."""
        return self.evaluate(f"$$({json.dumps(selector)}).filter((each) => each.checkVisibility())"
                             ".map((each) => each.textContent)")

    def act(self, source):
        self.call("input.performActions", context=self.context, actions=[source])

    def wait_for_paint(self):
        """A browser scrolls to what was typed only as it paints, which would move a target away."""
        self.call("script.evaluate", awaitPromise=True, target={"context": self.context},
                  expression="new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def click(self, selector, text=None):
        """With the pointer, on the first such element, or on the one with this text."""
        self.wait_for_paint()
        x, y = self.evaluate(f"""((target) => {{
            target.scrollIntoView({{block: "center", inline: "end"}});
            const box = target.getBoundingClientRect();
            return [Math.round(box.x + box.width / 2), Math.round(box.y + box.height / 2)];
        }})($$({json.dumps(selector)}).find((each) =>
            [null, each.textContent].includes({json.dumps(text)})))""")
        self.act({"type": "pointer", "id": "mouse", "actions": [
            {"type": "pointerMove", "x": x, "y": y},
            {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]})

    def type(self, text):
        self.act({"type": "key", "id": "keys", "actions": [
            {"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")]})

    def choose(self, selector, value):
        self.evaluate(f"""((list) => {{
            list.value = {json.dumps(value)};
            list.dispatchEvent(new Event("change"));
        }})($({json.dumps(selector)}))""")

    def printed(self):
        """The page as PDF."""
        return base64.b64decode(self.call("browsingContext.print", context=self.context)["data"])

    def sheets(self):
        """How many it takes in print. Firefox keeps their objects in compressed streams."""
        pdf = self.printed()
        packed = re.findall(rb"/Type\s*/ObjStm.*?stream\r?\n(.*?)endstream", pdf, re.S)
        objects = pdf + b"".join(zlib.decompressobj().decompress(each) for each in packed)
        return len(re.findall(rb"/Type\s*/Page\b", objects))

    def screenshot(self):
        """All of the page, as PNG."""
        return base64.b64decode(self.call("browsingContext.captureScreenshot",
                                          context=self.context, origin="document")["data"])
