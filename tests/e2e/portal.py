"""A scheduler's portal, as a program and as a browser reach it."""

import http.client
import json
import socket

from live import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Visitor:
    """`place` is a port on loopback, or the path of a Unix socket."""

    def __init__(self, place, **headers):
        self.place = place
        self.headers = {"Content-Type": "application/json"}
        self.headers.update({name.replace("_", "-"): value for name, value in headers.items()})

    def send(self, method, path, body=None, **headers):
        """Returns the status and the body."""
        connection = http.client.HTTPConnection("127.0.0.1", self.place if isinstance(
            self.place, int) else 80, timeout=60)
        if not isinstance(self.place, int):
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.connect(str(self.place))
        more = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, path, body, {**self.headers, **more})
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    def ask(self, name, status=200, **arguments):
        """Returns the result, or the error's message."""
        found, body = self.send("POST", f"/api/{name}", json.dumps(arguments))
        assert found == status, (found, body)
        return json.loads(body)["result" if status == 200 else "error"]


def log_in(scheduler, user=None):
    login = scheduler.json("login", user=user)
    key = Visitor(login["port"]).ask("session", token=login["url"].partition("#login=")[2])["key"]
    return Visitor(login["port"], Authorization=f"Bearer {key}")


def await_text(browser, selector, text):
    return eventually(lambda: any(text in each for each in browser.texts(selector)))


def open_as(browser, scheduler, user, size):
    browser.open(scheduler.run("login", user=user).stdout.strip(), size)
    await_text(browser, "header p", f"As {user},")


def go_to(browser, place):
    browser.evaluate(f"location.hash = {json.dumps(place)}")
