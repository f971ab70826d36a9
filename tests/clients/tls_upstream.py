"""An HTTPS upstream on loopback, signed by a CA of its own. Writes ca.pem in the working folder, then prints its URL."""

import ssl
import subprocess
from http.server import BaseHTTPRequestHandler, HTTPServer


def make_certificate(name: str, *options: str) -> None:
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
    command = ["openssl", "req", "-x509", *key, "-subj", f"/CN={name}", "-out", f"{name}.pem", *options]
    subprocess.run(command, check=True, capture_output=True)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        body = b'["over TLS"]'
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self) -> None:
        # Closing with the body unread could reset the connection before the refusal arrives.
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_error(405)


make_certificate("ca")
extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
make_certificate("server", "-CA", "ca.pem", "-CAkey", "ca.key", *extensions)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("server.pem", "server.key")
server = HTTPServer(("127.0.0.1", 0), Handler)
server.socket = context.wrap_socket(server.socket, server_side=True)
print(f"https://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
