"""A package index, an npm registry and a git remote on loopback, for sandboxed code to install from."""

import io
import json
import ssl
import subprocess
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

HOST = "host.sandbox.internal"


class Site:
    """Serves the type and bytes that `answer` gives for a path and a body, or 404. It counts connections."""

    def __init__(self, answer, certificate=None):
        site = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def setup(self):
                site.connections += 1
                super().setup()

            def do_GET(self):
                found = answer(unquote(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0))))
                kind, body = found or ("text/plain", b"")
                self.send_response(200 if found else 404)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        self.connections, self.port = 0, server.server_port
        self.authority = f"{HOST}:{self.port}"
        self.url = f"{'https' if certificate else 'http'}://{self.authority}"
        threading.Thread(target=server.serve_forever, daemon=True).start()


def make_certificate(folder):
    """A certificate for HOST that is its own authority, and its key."""
    pair = [str(folder / "site.pem"), str(folder / "site.key")]
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", f"/CN={HOST}"]
    more = ["-addext", f"subjectAltName=DNS:{HOST}", "-out", pair[0], "-keyout", pair[1]]
    subprocess.run(request + more, check=True, capture_output=True)
    return pair


def package_index(modules, certificate):
    """Each of `modules` is a package of one file, with a command of its name that runs `main`."""

    def answer(path, _):
        name = path.strip("/").split("/")[-1].split("-")[0]
        if name not in modules:
            return None
        if not path.endswith(".whl"):
            return "text/html", f'<a href="/{name}-99.0-py3-none-any.whl">{name}-99.0-py3-none-any.whl</a>'.encode()
        wheel, facts = io.BytesIO(), f"{name}-99.0.dist-info"
        with zipfile.ZipFile(wheel, "w") as files:
            files.writestr(f"{name}/__init__.py", modules[name])
            files.writestr(f"{facts}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 99.0\n")
            files.writestr(f"{facts}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            files.writestr(f"{facts}/entry_points.txt", f"[console_scripts]\n{name} = {name}:main\n")
            files.writestr(f"{facts}/RECORD", "")
        return "application/zip", wheel.getvalue()

    return Site(answer, certificate)


def npm_registry(folders):
    """Publishes the packages that are unpacked in `folders`."""
    packages = {}
    for folder in folders:
        manifest = json.loads((folder / "package.json").read_text())
        packages.setdefault(manifest["name"], {})[manifest["version"]] = (folder, manifest)

    def answer(path, _):
        name, _, file = path[1:].partition("/-/")
        if name not in packages:
            return None
        if file:
            packed = io.BytesIO()
            with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
                archive.add(packages[name][file.removesuffix(".tgz")][0], "package")
            return "application/gzip", packed.getvalue()
        versions = {
            version: manifest | {"dist": {"tarball": f"{site.url}/{name}/-/{version}.tgz"}}
            for version, (_, manifest) in packages[name].items()
        }
        listing = {"name": name, "versions": versions, "dist-tags": {"latest": max(versions)}}
        return "application/json", json.dumps(listing).encode()

    site = Site(answer)
    return site


def git_remote(folder, files, certificate):
    """One repository with `files`, at any path, over git's smart protocol."""
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_text(content)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.test"]
    for step in (["init"], ["add", "."], [*author, "commit", "-m", "Begin"]):
        subprocess.run(["git", *step], cwd=folder, check=True, capture_output=True)

    def answer(path, body):
        is_greeting = "/info/refs" in path
        command = ["git", "upload-pack", "--stateless-rpc", *(["--advertise-refs"] if is_greeting else []), folder]
        output = subprocess.run(command, input=body, check=True, capture_output=True).stdout
        if is_greeting:
            return "application/x-git-upload-pack-advertisement", b"001e# service=git-upload-pack\n0000" + output
        return "application/x-git-upload-pack-result", output

    return Site(answer, certificate)
