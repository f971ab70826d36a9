"""An editor, made of pytest-lsp's client, with a copy of `files/` as its folder."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import pytest_lsp
from lsprotocol import types

CURSOR = "‸"
CAPABILITIES = pytest_lsp.client_capabilities("visual-studio-code")
both_endings = pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])


class Document:
    """Counts columns by itself, in UTF-16, so that it does not share the server's mistakes."""

    def __init__(self, editor, uri, text):
        self.editor, self.client, self.uri, self.version = editor, editor.client, uri, 1
        self.id = types.TextDocumentIdentifier(uri)
        self.text = text.replace("\n", editor.newline)
        self.client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "yaml", 1, self.text))
        )

    def edit(self, old, new=None):
        """Replaces the one `old`, and puts the cursor where `new` has ‸. With no `new`, only moves the cursor."""
        old, new = (part.replace("\n", self.editor.newline) for part in [old.replace(CURSOR, ""), new or old])
        assert self.text.count(old) == 1, f"{old!r} stands {self.text.count(old)} times"
        return self.write(self.text.replace(old, new))

    def write(self, text):
        lines = re.split("\r?\n", text.partition(CURSOR)[0])
        self.cursor = types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)
        self.text, self.version = text.replace(CURSOR, ""), self.version + 1
        self.client.text_document_did_change(
            types.DidChangeTextDocumentParams(
                text_document=types.VersionedTextDocumentIdentifier(version=self.version, uri=self.uri),
                content_changes=[types.TextDocumentContentChangeWholeDocument(self.text)],
            )
        )
        return self

    def close(self):
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.id))

    def line(self):
        return self.text.splitlines()[self.cursor.line].strip()

    def apply(self, edits):
        text = self.text
        for edit in sorted(edits, key=lambda it: it.range.start, reverse=True):
            text = text[: offset(text, edit.range.start)] + edit.new_text + text[offset(text, edit.range.end) :]
        cursor = self.cursor
        self.write(text).cursor = cursor

    async def fixes(self):
        context = types.CodeActionContext(diagnostics=[])
        at = types.Range(*[getattr(self, "cursor", types.Position(0, 0))] * 2)
        return await self.client.text_document_code_action_async(types.CodeActionParams(self.id, at, context))

    async def diagnostics(self, uri=None):
        # The server sends what it owes before it answers a request.
        await self.fixes()
        return self.client.diagnostics.get(uri or self.uri)

    async def marked(self):
        """The code of each diagnostic, with the text that it marks."""
        return [(found.code, covered(self.text, found.range)) for found in await self.diagnostics()]

    async def completions(self):
        items = await self.client.text_document_completion_async(types.CompletionParams(self.id, self.cursor))
        return {item.label: item for item in sorted(items or [], key=lambda item: item.sort_text)}

    async def accept(self, label):
        self.apply([(await self.completions())[label].text_edit])
        return self.line()

    async def hover(self):
        return await self.client.text_document_hover_async(types.HoverParams(self.id, self.cursor))

    async def definition(self):
        """The name of the file that it leads to, and the text there from that place to the end of its line."""
        place = await self.client.text_document_definition_async(types.DefinitionParams(self.id, self.cursor))
        if place is None:
            return None
        path = next(path for path in self.editor.folder.rglob("*") if path.as_uri() == place.uri)
        text = self.text if place.uri == self.uri else path.read_bytes().decode()
        return path.name, text[offset(text, place.range.start) :].splitlines()[0]


def offset(text, position):
    lines = text.split("\n")
    line = lines[position.line].removesuffix("\r").encode("utf-16-le")
    assert position.character * 2 <= len(line), f"{position} is beyond its line"
    return sum(len(it) + 1 for it in lines[: position.line]) + len(line[: position.character * 2].decode("utf-16-le"))


def covered(text, span):
    return text[offset(text, span.start) : offset(text, span.end)]


def printed(*arguments):
    """The JSON that another command of the binary prints."""
    return json.loads(subprocess.run([os.environ["NAFTIKO_RS"], *arguments], check=False, capture_output=True).stdout)


class Editor:
    def __init__(self, client, folder, newline):
        self.client, self.folder, self.newline = client, folder, newline

    def open(self, name, text=None):
        path = self.folder / name
        return Document(self, path.as_uri(), path.read_text("utf-8") if text is None else text)


@pytest.fixture
def newline():
    """The ending that is the more likely to move a position. Tests that are marked `both_endings` try both."""
    return "\r\n"


@pytest.fixture
def flags():
    return []


@pytest.fixture
async def editor(tmp_path, newline, flags):
    folder = tmp_path.resolve() / "büro 1"
    shutil.copytree(Path(__file__).parent / "files", folder)
    for path in folder.rglob("*.yaml"):
        path.write_text(path.read_text("utf-8"), "utf-8", newline=newline)
    client = pytest_lsp.make_test_lsp_client()
    client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda params: client.registered.extend(params.registrations))
    client.registered = []
    # With no variable at all, so that it has no secret to read and no program to find.
    await client.start_io(os.path.abspath(os.environ["NAFTIKO_RS"]), "lsp", *flags, env={}, cwd=tmp_path)
    await client.initialize_session(types.InitializeParams(capabilities=CAPABILITIES, root_uri=folder.as_uri()))
    yield Editor(client, folder, newline)
    await client.shutdown_session()
    assert client._server.returncode == 0
    await client.stop()


@pytest.fixture
def harbour(editor):
    return editor.open("harbour.yaml")
