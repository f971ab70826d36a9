"""An agent's whole task in the local sandbox, through the official MCP client and a real browser.

NAFTIKO_RS names the binary. Every server is this script's own, on loopback.
"""

import asyncio
import json
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

from harness import PATIENCE, Server, expect
from mcp import Client
from registries import Site, git_remote, make_certificate, npm_registry, package_index

HERE = Path(__file__).parent
TOOLS = HERE.parents[1] / "target/test-tools"

PAGE = {
    "index.html": '<h1></h1><script type="module" src="/main.js"></script>',
    "main.js": """import { heading } from "./heading.js";
const show = (text) => document.querySelector("h1").textContent = text;
show(heading);
import.meta.hot.accept("./heading.js", (next) => show(next.heading));""",
    "heading.js": 'export const heading = "Harbour";',
    "package.json": '{"type": "module", "devDependencies": {"vite": "*"}}',
}
MODULES = {name: f"word = '{name}'\ndef main(): print(word)" for name in ["tides", "winds", "tabulate"]}


def write_workbook(path, numbers):
    """An xlsx with one column, `tons`."""
    space, links = "http://schemas.openxmlformats.org", "officeDocument/2006/relationships"
    main, kinds = (
        f'xmlns="{space}/spreadsheetml/2006/main"',
        "application/vnd.openxmlformats-officedocument.spreadsheetml",
    )
    rows = ['<c t="inlineStr"><is><t>tons</t></is></c>', *(f"<c><v>{number}</v></c>" for number in numbers)]
    with zipfile.ZipFile(path, "w") as book:
        book.writestr(
            "[Content_Types].xml",
            f'<Types xmlns="{space}/package/2006/content-types">'
            f'<Override PartName="/xl/workbook.xml" ContentType="{kinds}.sheet.main+xml"/></Types>',
        )
        book.writestr(
            "xl/workbook.xml",
            f'<workbook {main} xmlns:r="{space}/{links}"><sheets><sheet name="A" sheetId="1" r:id="a"/></sheets></workbook>',
        )
        book.writestr(
            "xl/_rels/workbook.xml.rels",
            f'<Relationships xmlns="{space}/package/2006/relationships">'
            f'<Relationship Id="a" Type="{space}/{links}/worksheet" Target="a.xml"/></Relationships>',
        )
        book.writestr(
            "xl/a.xml", f"<worksheet {main}><sheetData><row>{'</row><row>'.join(rows)}</row></sheetData></worksheet>"
        )


def npm_packages(scratch):
    """Vite and all else that the tests have installed, and one package in each of npm's two module formats."""
    for name, manifest, code in [
        ("knots", {}, "Object.assign(exports, Object.fromEntries([['toKmh', (knots) => knots * 1.852]]))"),
        ("miles", {"type": "module", "exports": {"import": "./index.js"}}, "export const metres = 1852"),
    ]:
        (scratch / name).mkdir()
        (scratch / name / "package.json").write_text(json.dumps({"name": name, "version": "1.0.0"} | manifest))
        (scratch / name / "index.js").write_text(code)
    patterns = ["**/node_modules/[!@.]*/package.json", "**/node_modules/@*/*/package.json"]
    installed = [manifest.parent for pattern in patterns for manifest in TOOLS.glob(pattern)]
    return [scratch / "knots", scratch / "miles", *(path for path in installed if "venv" not in path.parts)]


class Agent:
    def __init__(self, client, sandbox=None):
        self.client, self.sandbox = client, sandbox

    async def call(self, tool, fails=False, **arguments):
        named = {"sandboxID": self.sandbox} if self.sandbox else {}
        result = await self.client.call_tool(f"e2b-{tool}", named | arguments)
        assert bool(result.is_error) == fails, (tool, arguments, result.content[0].text)
        reply = json.loads(result.content[0].text)
        self.sandbox = reply["sandboxID"]
        return reply

    async def value(self, code, language="python"):
        return (await self.call("run-code", code=code, language=language))["results"][0]["text"]

    async def shell(self, command):
        return (await self.call("run-command", command=command, timeout=PATIENCE))["stdout"]


async def install_packages(agent):
    # Both kernels have started, and have looked for the packages in vain.
    await agent.call("run-code", fails=True, code="import tides")
    await agent.call("run-code", fails=True, code="import knots from 'knots'; knots", language="typescript")
    await agent.shell("pip install --user tides && pip install --upgrade tabulate && npm install knots miles")
    await agent.call("run-code", code="%pip install winds", timeout=PATIENCE)
    expect(
        await agent.value("import tabulate, tides, winds; tides.word + winds.word + tabulate.word"),
        "tideswindstabulate",
    )
    expect(await agent.shell("tides; ipython -c 'import winds; winds.main()'"), "tides\nwinds\n")
    code = "import all, { toKmh } from 'knots'; import { metres } from 'miles'; toKmh(1000) + all.toKmh(0) - metres"
    expect(await agent.value(code, "typescript"), "0")
    expect(await agent.value("require('knots').toKmh(1000)", "javascript"), "1852")

    neighbour = Agent(agent.client)
    await neighbour.call("run-code", fails=True, code="import tides")
    expect(await neighbour.value("import tabulate; hasattr(tabulate, 'word')"), "False")


async def show_page(agent, remote, other_listener):
    await agent.shell(f"git clone {remote.url}/page.git && cd page && npm install")
    await agent.call("run-command", command="npx vite --port 5173", cwd="page", background=True)
    await agent.shell("curl -s --retry 100 --retry-delay 1 --retry-connrefused localhost:5173")
    url = (await agent.call("get-url", port=5173))["url"]
    command = ["node", HERE / "preview_browser.mjs", TOOLS, shutil.which("chromium"), url, other_listener]
    browser = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE)

    async def seen():
        return json.loads(await asyncio.wait_for(browser.stdout.readline(), PATIENCE))

    try:
        expect(await seen(), {"otherListener": 403})
        expect(await seen(), {"heading": "Harbour", "loads": 1})
        await agent.call("write-file", path="page/heading.js", content='export const heading = "Open sea";')
        expect(await seen(), {"heading": "Open sea", "loads": 1})
        expect(await browser.wait(), 0)
    finally:
        if browser.returncode is None:
            browser.terminate()


async def main(scratch):
    certificate = make_certificate(scratch)
    index, registry = package_index(MODULES, certificate), npm_registry(npm_packages(scratch))
    remote, bystander = git_remote(scratch / "page", PAGE, certificate), Site(lambda *_: ("text/plain", b"private"))
    (scratch / "files").mkdir()
    write_workbook(scratch / "files/cargo.xlsx", [12, 30])
    flags = [f"--sandbox-allow={site.authority}" for site in (index, registry, remote)]
    flags += [f"--sandbox-env=PIP_INDEX_URL={index.url}/simple", f"--sandbox-env=NPM_CONFIG_REGISTRY={registry.url}"]
    flags += [f"--files={scratch / 'files'}", f"--sandbox-state={scratch / 'state'}"]
    files = ["builtin:code-interpreter-execute", "builtin:sandbox-workspace"]

    with Server(files + flags, [9090, 8080, 8081], {"SSL_CERT_FILE": certificate[0]}) as server:
        async with Client(server.url(9090) + "/mcp") as client:
            tools = {tool.name: tool.description for tool in (await client.list_tools()).tools}
            assert "scikit-learn" in tools["e2b-run-code"] and index.authority in tools["e2b-run-code"], tools
            agent = Agent(client)
            await install_packages(agent)
            await agent.call("upload-file", localPath="cargo.xlsx")
            expect(await agent.value("import pandas; int(pandas.read_excel('cargo.xlsx').tons.sum())"), "42")
            await show_page(agent, remote, server.url(8080) + "/v1/execute")
            refused = await agent.call("run-command", fails=True, command=f"curl -f {bystander.url}")
            assert f"--sandbox-allow {bystander.authority}" in refused["stderr"], refused

        expect(server.stop(), 0)
        server.start()
        async with Client(server.url(9090) + "/mcp") as client:
            again = Agent(client, agent.sandbox)
            first = await again.call("run-code", code="import tides; tides.main()")
            expect(first["logs"]["stdout"], ["tides\n"])
            assert "variables" in "".join(first["logs"]["stderr"]), first
            expect(
                await again.shell("cd page && git status --short -uno && node -p 'require(\"knots\").toKmh(0)'"),
                " M heading.js\n0\n",
            )
    expect(bystander.connections, 0)


with tempfile.TemporaryDirectory() as folder:
    asyncio.run(main(Path(folder)))
