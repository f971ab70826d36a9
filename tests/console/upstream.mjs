// The API behind harbour.yaml, on loopback.

import { once } from "node:events";
import { createServer } from "node:http";

export const KEY = "k3y-of-the-port";
/** If any of it became markup, it would fetch from the upstream or mark the page. */
export const markup = (url) =>
  `<h1 id="planted">Notice</h1><img alt="" src="${url}/planted" onerror="top.planted=1"><script>top.planted=1</script>`;

const SHIPS = [
  { id: 1, name: "Arctic Tern", flag: "NO", tons: 9200 },
  { id: 2, name: "Skua", flag: "IS", tons: 40 },
  { id: 3, name: "Fulmar", flag: "GB", tons: 3150 },
];
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

export async function startUpstream() {
  const requests = [];
  const server = createServer(async (request, response) => {
    const seen = { line: `${request.method} ${request.url}`, body: "", isClosed: false };
    for await (const piece of request) seen.body += piece;
    requests.push(seen);
    response.on("close", () => Object.assign(seen, { isClosed: true }));
    const send = (type, body, status = 200) => response.writeHead(status, { "content-type": type }).end(body);
    const json = (value, status) => send("application/json", JSON.stringify(value), status);
    const [, folder, name] = new URL(request.url, url).pathname.split("/");
    const planted = markup(url);
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="90" height="90"><circle cx="45" cy="45" r="40" fill="teal"/>`;
    const answers = {
      "ships/undefined": () => json({ items: SHIPS, total: 3 }),
      "ships/key": () => json({ echoed: request.headers.authorization }),
      "berths/undefined": () => send("application/json", seen.body, 201),
      "tide/undefined": () => {},
      "files/photo": () => send("image/png", Buffer.from(PNG, "base64")),
      "files/blocks": () =>
        json({
          content: [
            { type: "text", text: "At anchor" },
            { type: "image", mimeType: "image/png", data: PNG },
          ],
        }),
      "files/page": () => send("text/html", planted),
      "files/chart": () => send("image/svg+xml", `${svg}<script>top.planted=1</script></svg>`),
      "files/rows": () => json([{ [planted]: planted }]),
      "files/error": () => response.writeHead(400, { "x-note": planted }).end(planted),
    };
    const ship = folder === "ships" && SHIPS.find(({ id }) => String(id) === name);
    (answers[`${folder}/${name}`] ?? (() => (ship ? json(ship) : json({ error: "no such ship" }, 404))))();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, requests, stop: () => server.close().closeAllConnections() };
}
