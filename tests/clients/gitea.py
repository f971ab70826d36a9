"""Starts Gitea on loopback, imports its own document, and works with it through the official MCP client."""

import asyncio
import base64
import contextlib
import json
import os
import subprocess
import tempfile
from pathlib import Path

from harness import DIRECT, Process, expect, fetch, free_ports
from mcp import Client, StdioServerParameters

BINARY = os.environ["NAFTIKO_RS"]
USER, PASSWORD = "harbourmaster", "tide-table-1859"
REPOSITORY = {"owner": USER, "repo": "log"}
# Everything by which Gitea would reach another host is off.
SETTINGS = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = bcrypt
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[mirror]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
"""


async def work(client):
    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, (tool, result.content)
        return result

    async def value(tool, **arguments):
        return json.loads((await call(tool, **arguments)).content[0].text)

    created = await value("createCurrentUserRepo", body={"name": "log", "auto_init": True})
    expect(created["full_name"], f"{USER}/log")

    titles = [f"Buoy {number} & its light" for number in range(35)]
    for title in titles:
        await call("issueCreateIssue", **REPOSITORY, body={"title": title})
    pages = [await value("issueListIssues", **REPOSITORY, **page) for page in ({}, {"page": 2})]
    expect([len(page) for page in pages], [30, 5])
    expect(sorted(issue["title"] for page in pages for issue in page), sorted(titles))

    text = "Flood at 06:10, ebb at 12:25. Ålesund\n"
    path = {**REPOSITORY, "filepath": "tides/may 6.txt"}
    await call("repoCreateFile", **path, body={"content": base64.b64encode(text.encode()).decode()})
    block = (await call("repoGetRawFile", **path)).content[0]
    expect(block.text if block.type == "text" else base64.b64decode(block.resource.blob).decode(), text)

    chart = bytes(range(256))
    file = {"filename": "chart.zip", "base64": base64.b64encode(chart).decode()}
    attached = await value("issueCreateIssueAttachment", **REPOSITORY, index=1, attachment=file)
    expect(attached["name"], "chart.zip")
    expect(DIRECT.open(attached["browser_download_url"]).read(), chart)


async def connect(capability):
    account = {"GITEA_API_BASIC_AUTH_USERNAME": USER, "GITEA_API_BASIC_AUTH_PASSWORD": PASSWORD}
    arguments = ["serve", "--stdio", str(capability), "--log-level", "warn"]
    async with Client(StdioServerParameters(command=BINARY, args=arguments, env=account)) as client:
        await work(client)


@contextlib.contextmanager
def running_gitea(folder, *flags):
    """Gives the URL of a new Gitea, which has one user, made with `flags`."""
    [port] = free_ports(1)
    settings = Path(folder, "app.ini")
    settings.write_text(SETTINGS.format(port=port, folder=folder))
    gitea, env = ["gitea", "--config", settings, "--work-path", folder], {"HOME": folder}
    user = ["admin", "user", "create", "--username", USER, "--password", PASSWORD, "--email", "master@harbour.test"]
    for command in (["migrate"], [*user, "--must-change-password=false", *flags]):
        subprocess.run([*gitea, *command], env=os.environ | env, check=True, stdout=subprocess.DEVNULL)
    with Process([*gitea, "web"], port, env):
        yield f"http://127.0.0.1:{port}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, running_gitea(folder) as url:
        document, capability = Path(folder, "swagger.json"), Path(folder, "gitea.yaml")
        document.write_text(fetch(f"{url}/swagger.v1.json").text)
        flags = ["--base-uri", f"{url}/api/v1", "--expose", "mcp", "-o", capability]
        subprocess.run([BINARY, "import", "openapi", document, *flags], check=True)
        asyncio.run(connect(capability))
    print("Gitea: made a repository and 35 issues, listed them, read a file and uploaded an attachment")
