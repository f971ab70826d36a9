"""Answers the questions of library.yaml, and follows a task, with the official client: questions_mcp.py URL BINARY."""

import asyncio
import sys
from typing import Any, Literal

from mcp import Client, StdioServerParameters
from mcp.client.extension import ClientExtension, ResultClaim
from mcp.types import CallToolResult, ElicitResult, Request, Result


class Created(Result):
    result_type: Literal["task"]
    task_id: str


class State(Result):
    status: str = ""
    result: Any = None


class AboutTask(Request[dict[str, Any], str]):
    name_param = "taskId"


class Tasks(ClientExtension):
    """The client has no tasks of its own, only the hooks for them."""

    identifier = "io.modelcontextprotocol/tasks"

    def claims(self):
        return [ResultClaim(result_type="task", model=Created, resolve=self.follow)]

    async def follow(self, created, context):
        async def send(method, **params):
            request = AboutTask(method=method, params={"taskId": created.task_id, **params})
            return await context.session.send_request(request, State)

        while (state := await send("tasks/get")).status != "completed":
            assert state.status in ("working", "input_required"), state
            if state.status == "input_required":
                await send(
                    "tasks/update", inputResponses={"confirm": {"action": "accept", "content": {"reason": "worn"}}}
                )
            await asyncio.sleep(0.02)
        return CallToolResult.model_validate(state.result)


async def check(server, mode, revision):
    answers = [ElicitResult(action="accept", content={"reason": "lost", "copies": 2}), ElicitResult(action="decline")]

    async def on_question(_context, params):
        assert params.message == "Withdraw Dune?", params
        assert list(params.requested_schema["properties"]) == ["reason", "copies"], params
        return answers.pop(0)

    async with Client(server, mode=mode, elicitation_callback=on_question, extensions=[Tasks()]) as client:
        assert client.protocol_version == revision, client.protocol_version
        reports = []

        async def on_progress(progress, _total, _message):
            reports.append(progress)

        accepted = await client.call_tool("withdraw", {"id": "yes"}, progress_callback=on_progress)
        assert revision == "2026-07-28" or reports == sorted(set(reports)), reports
        assert accepted.structured_content["answer"] == {"reason": "lost", "copies": 2}, accepted
        declined = await client.call_tool("withdraw", {"id": "no"})
        assert declined.is_error and "declined" in declined.content[0].text, declined
        if revision == "2026-07-28":
            done = await client.call_tool("withdraw-later", {"id": "later"})
            assert done.structured_content["answer"] == {"reason": "worn", "copies": 1}, done


async def main(url, binary):
    checked = 0
    serve = ["serve", "--stdio", "library.yaml", "--task-store=memory"]
    for server in (url, StdioServerParameters(command=binary, args=serve)):
        for mode, revision in (("auto", "2026-07-28"), ("legacy", "2025-11-25")):
            await check(server, mode, revision)
            checked += 1
    print(f"{checked} connections checked")


asyncio.run(main(*sys.argv[1:]))
