"""Follows docs/team-guide.md: its file, its commands and its output, with a real Gitea and authorization server."""

import asyncio
import base64
import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import textwrap
import urllib.parse
import urllib.request
from pathlib import Path

import httpx2
from gitea import PASSWORD, USER, running_gitea
from harness import DIRECT, Process, expect, fetch, free_ports, rpc
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult

ROOT = Path(__file__).resolve().parents[2]
GUIDE = Path(ROOT, "docs/team-guide.md").read_text()
CAPABILITY = Path(ROOT, "docs/examples/team.yaml")
INBOX, DRAFTS = {"owner": "triage-bot", "repo": "inbox"}, {"owner": "release-job", "repo": "drafts"}


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


def basic(name, password):
    return {"Authorization": "Basic " + base64.b64encode(f"{name}:{password}".encode()).decode()}


def check_excerpts():
    for excerpt in blocks("yaml"):
        is_in_file = any(textwrap.indent(excerpt, " " * depth) in CAPABILITY.read_text() for depth in (6, 8))
        assert is_in_file, f"the guide shows what the file does not have:\n{excerpt}"


@contextlib.contextmanager
def running_issuer():
    env = os.environ | {"NODE_PATH": str(ROOT / "target/test-tools/node_modules")}
    command = ["node", ROOT / "tests/clients/authorization_server.cjs"]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:
        yield node.stdout.readline().strip()
        node.stdin.close()
        node.stdout.read()


def post(gitea, path, body):
    reply = fetch(f"{gitea}/api/v1{path}", body, basic(USER, PASSWORD))
    assert reply.status == 201, (path, reply.text)
    return reply.json()


def fill(gitea):
    """Gives a token of the administrator, with the scopes that the guide names."""
    for name in ("triage-bot", "release-job"):
        account = {"username": name, "email": f"{name}@harbour.test", "password": PASSWORD}
        post(gitea, "/admin/users", account | {"must_change_password": False})
    post(gitea, "/admin/users/triage-bot/repos", {"name": "inbox"})
    scopes = re.findall(r"`((?:read|write):\w+)`", GUIDE)
    return post(gitea, f"/users/{USER}/tokens", {"name": "forge", "scopes": scopes})["sha1"]


def sign_in(url, caller):
    """As a client does: it finds the issuer and the scopes through the server, and asks for them all."""
    metadata = fetch(url.replace("/mcp", "/.well-known/oauth-protected-resource/mcp")).json()
    issuer = fetch(f"{metadata['authorization_servers'][0]}/.well-known/openid-configuration").json()
    form = {"grant_type": "client_credentials", "resource": url, "scope": " ".join(metadata["scopes_supported"])}
    request = urllib.request.Request(
        issuer["token_endpoint"], urllib.parse.urlencode(form).encode(), basic(caller, f"{caller}-secret")
    )
    with DIRECT.open(request) as reply:
        return {"Authorization": f"Bearer {json.load(reply)['access_token']}"}


async def work(url, api, mode):
    answers, questions = ["accept", "decline", "accept"], []

    async def on_question(_context, params):
        questions.append(params.message)
        return ElicitResult(action=answers.pop(0))

    @contextlib.asynccontextmanager
    async def connected(caller):
        # The header would make it the administrator, if it got through.
        async with httpx2.AsyncClient(headers=sign_in(url, caller) | {"Sudo": USER}, trust_env=False) as http:
            transport = streamable_http_client(url, http_client=http)
            async with Client(transport, mode=mode, elicitation_callback=on_question) as client:
                yield client

    def exists(repository):
        return fetch("{api}/repos/{owner}/{repo}".format(api=api, **repository)).status == 200

    async with connected("triage-bot") as bot, connected("release-job") as job:
        for name, client, more in (("triage-bot", bot, []), ("release-job", job, ["delete-repo"])):
            expect([tool.name for tool in (await client.list_tools()).tools], ["who-am-i", "open-issue", *more])
            expect((await client.call_tool("who-am-i", {})).structured_content, {"login": name})
            issue = (await client.call_tool("open-issue", INBOX | {"title": "A buoy is dark"})).structured_content
            expect(issue["author"], name)
            expect(fetch(f"{api}/repos/triage-bot/inbox/issues/{issue['number']}").json()["user"]["login"], name)

        forbidden = rpc(url, "tools/call", {"name": "delete-repo", "arguments": DRAFTS}, sign_in(url, "triage-bot"))
        expect((forbidden.status, questions), (403, []))
        not_its_own = await job.call_tool("delete-repo", INBOX)
        assert not_its_own.is_error and "403" in not_its_own.content[0].text and exists(INBOX), not_its_own
        assert (await job.call_tool("delete-repo", DRAFTS)).is_error and exists(DRAFTS)
        assert not (await job.call_tool("delete-repo", DRAFTS)).is_error and not exists(DRAFTS)
    expect(questions[-1], 'Delete release-job/drafts, with its issues?\n\nowner: "release-job"\nrepo: "drafts"')
    expect(rpc(url, "tools/list", {}).status, 401)


def follow_guide(issuer, gitea, token, mode):
    [port] = free_ports(1)
    url = f"http://127.0.0.1:{port}/mcp"
    values = {"GITEA_URL": gitea, "GITEA_TOKEN": token, "ISSUER_URL": issuer, "FORGE_URL": url}
    shutil.copy(CAPABILITY, ".")
    Path("team.env").write_text(re.sub(r"(\w+)=.*", lambda line: f"{line[1]}={values[line[1]]}", blocks("text")[0]))
    serve = [os.environ["NAFTIKO_RS"], *shlex.split(blocks("sh")[0])[1:], f"--port=9090={port}"]
    with Process(serve, port) as server:
        asyncio.run(work(url, f"{gitea}/api/v1", mode))
        expect(server.stop(), 0)
        assert 'caller="triage-bot"' in server.output() and token not in server.output()

    query, shown = blocks("console")[0].removeprefix("$ ").split("\n", 1)
    expect(subprocess.check_output(shlex.split(query), text=True), shown)
    lines = [json.loads(line) for line in Path("audit.log").read_text().splitlines()]
    expect({write["host"] for line in lines for write in line["writes"]}, {gitea.removeprefix("http://")})


if __name__ == "__main__":
    check_excerpts()
    with tempfile.TemporaryDirectory() as home, running_gitea(home, "--admin") as gitea, running_issuer() as issuer:
        token = fill(gitea)
        for mode in ("auto", "legacy"):
            post(gitea, "/admin/users/release-job/repos", {"name": "drafts"})
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                follow_guide(issuer, gitea, token, mode)
    print("Team guide: two callers saw different tools, acted in Gitea as themselves, and the audit log told them apart")
