"""Times the local sandbox beside a bare ipykernel: a warm `1+1`, and a new sandbox up to its first result.

Usage: python3 bench/local_sandbox.py PATH/TO/naftiko-rs
"""

import http.client
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

WARM_ROUNDS = 300
START_ROUNDS = 7


class Service:
    def __init__(self, settings):
        self.key = settings["E2B_API_KEY"]
        self.connection = http.client.HTTPConnection(settings["E2B_API_URL"].removeprefix("http://"))

    def send(self, method, path, body, headers):
        self.connection.request(method, path, json.dumps(body).encode(), headers)
        reply = self.connection.getresponse()
        text = reply.read().decode()
        assert reply.status < 300, text
        return text

    def create(self):
        return json.loads(self.send("POST", "/v2/sandboxes", {"templateID": "base"}, {"x-api-key": self.key}))

    def kill(self, sandbox):
        self.send("DELETE", f"/sandboxes/{sandbox['sandboxID']}", None, {"x-api-key": self.key})

    def run(self, sandbox, code):
        headers = {
            "e2b-sandbox-id": sandbox["sandboxID"],
            "e2b-sandbox-port": "49999",
            "x-access-token": sandbox["envdAccessToken"],
        }
        events = map(json.loads, self.send("POST", "/execute", {"code": code}, headers).splitlines())
        return next(event["text"] for event in events if event["type"] == "result")


@contextmanager
def serving(binary):
    environment = {name: value for name, value in os.environ.items() if name != "E2B_API_KEY"}
    with subprocess.Popen([binary, "sandbox", "serve"], stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield Service(dict(process.stdout.readline().strip().split("=", 1) for _ in range(3)))
        finally:
            process.terminate()


def run_directly(client):
    messages = []
    client.execute_interactive("1+1", output_hook=messages.append, allow_stdin=False)
    return next(each["content"]["data"]["text/plain"] for each in messages if each["msg_type"] == "execute_result")


def milliseconds(work):
    started = time.perf_counter()
    assert work() == "2"
    return (time.perf_counter() - started) * 1000


def measure(service):
    from jupyter_client.manager import start_new_kernel

    sandbox, cold, new = service.create(), [], []
    manager = client = None

    def cold_start():
        nonlocal manager, client
        manager, client = start_new_kernel(stderr=subprocess.DEVNULL)
        return run_directly(client)

    def new_sandbox():
        nonlocal sandbox
        sandbox = service.create()
        return service.run(sandbox, "1+1")

    for _ in range(START_ROUNDS):
        service.kill(sandbox)
        if manager:
            client.stop_channels()
            manager.shutdown_kernel(now=True)
        time.sleep(3)  # The spare gets ready, and so competes with neither side.
        cold.append(milliseconds(cold_start))
        new.append(milliseconds(new_sandbox))
    time.sleep(3)
    sides = (lambda: run_directly(client), lambda: service.run(sandbox, "1+1"))
    direct, ours = zip(*([milliseconds(side) for side in sides] for _ in range(WARM_ROUNDS)))
    manager.shutdown_kernel(now=True)
    return map(statistics.median, (direct, ours, cold, new))


def main(binary):
    with serving(binary) as service:
        # The bare kernel and its client must be the very versions that the sandbox runs.
        sandbox = service.create()
        python = service.run(sandbox, "import sys; sys.executable")
        service.kill(sandbox)
        if Path(sys.prefix) == Path(python).parent.parent:
            direct, ours, cold, new = measure(service)
            for what, ours_ms, bare_ms, target in [
                ("Warm 1+1", ours, direct, 1.5 * direct + 2),
                ("New sandbox, to its first result", new, cold, cold / 10),
            ]:
                verdict = "met" if ours_ms <= target else "MISSED"
                print(f"{what}: {ours_ms:.1f} ms; bare ipykernel {bare_ms:.1f} ms; target {target:.1f} ms, {verdict}")
            return
    os.execv(python, [python, __file__, binary])


if __name__ == "__main__":
    main(sys.argv[1])
