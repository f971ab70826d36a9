"""Runs the five tools of docs/control-flow.md against Gitea and Meilisearch on loopback, by the official MCP client."""

import asyncio
import base64
import json
import tempfile

from gitea import BINARY, PASSWORD, USER, running_gitea
from harness import Process, expect, fetch, free_ports
from mcp import Client, StdioServerParameters

LOG = {"owner": USER, "repo": "log"}


def post(url, body):
    account = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    reply = fetch(url, body, {"Authorization": f"Basic {account}"})
    expect(reply.status, 201)
    return reply.json()


def fill(api):
    post(f"{api}/orgs", {"username": "harbour"})
    # Gitea's pages hold 30.
    for repository, issues in {"log": 32, "charts": 0, "tides": 1}.items():
        post(f"{api}/user/repos", {"name": repository})
        for number in range(1, issues + 1):
            post(f"{api}/repos/{USER}/{repository}/issues", {"title": f"Buoy {number}"})
    post(f"{api}/repos/{USER}/tides/issues", {"title": "Mended", "closed": True})


async def work(client, api):
    async def value(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, (tool, result.content)
        return json.loads(result.content[0].text)

    async def error(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert result.is_error, (tool, result.content)
        return result.content[0].text

    counts = await value("count-open-issues", owner=USER)
    expect({row["repo"]: row["open"] for row in counts}, {"log": 32, "charts": 0, "tides": 1})

    name = 'needs "care" & a/b'
    made, changed = [await value("set-label", **LOG, name=name, color=color) for color in ("ee0000", "00ee00")]
    expect((made["color"], changed["id"]), ("ee0000", made["id"]))
    expect([(it["name"], it["color"]) for it in fetch(f"{api}/repos/{USER}/log/labels").json()], [(name, "00ee00")])

    assert "Not added: " in await error("add-reports", reports=[{"id": "not an id", "issue": 1}])
    reports = [{"id": number, "issue": issue} for number, issue in enumerate([1, 32, 32, 7, 32, 7, 99])]
    expect(await value("add-reports", reports=reports), {"added": 7})

    expect((await value("get-account", name="harbour"))["name"], "harbour")
    expect((await value("get-account", name=USER))["login"], USER)
    assert "step `user`: the upstream answered 404" in await error("get-account", name="nobody")

    ranked = await value("most-reported", **LOG)
    expect([(row["title"], row["reports"]) for row in ranked], [("Buoy 32", 3), ("Buoy 7", 2), ("Buoy 1", 1)])


async def connect(api, search):
    scopes = ["write:issue", "read:repository", "read:organization", "read:user"]
    token = post(f"{api}/users/{USER}/tokens", {"name": "tasks", "scopes": scopes})["sha1"]
    places = ["--base-uri", f"gitea={api}", "--base-uri", f"search={search}"]
    arguments = ["serve", "--stdio", "docs/examples/tasks.yaml", "--log-level", "error", *places]
    async with Client(StdioServerParameters(command=BINARY, args=arguments, env={"GITEA_TOKEN": token})) as client:
        await work(client, api)


with tempfile.TemporaryDirectory() as folder, running_gitea(folder) as url:
    [port] = free_ports(1)
    # Without `--no-analytics` it would report to its makers.
    flags = ["--no-analytics", "--http-addr", f"127.0.0.1:{port}", "--db-path", f"{folder}/search"]
    with Process(["meilisearch", *flags, "--dump-dir", f"{folder}/dumps"], port):
        fill(f"{url}/api/v1")
        asyncio.run(connect(f"{url}/api/v1", f"http://127.0.0.1:{port}"))
print("The manual's five tasks ran against Gitea and Meilisearch")
