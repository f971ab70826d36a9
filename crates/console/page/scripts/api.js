// Requests to the console's server. Their addresses are relative, so each carries the token that the page's has.

import { parse } from "./json.js";

/**
 * @param {string} path
 * @param {unknown} [body] With one, it is a POST.
 * @param {AbortSignal} [signal]
 */
async function send(path, body, signal) {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const reply = await fetch(`api/${path}`, { ...(body === undefined ? {} : post), signal }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (!reply.ok) throw new Error(await reply.text());
  return reply;
}

/**
 * @template T
 * @param {string} path
 * @param {unknown} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export async function ask(path, body, signal) {
  const reply = await send(path, body, signal);
  // Only a schema holds numbers that are not our own.
  const answer = path.startsWith("item") ? parse(await reply.text()) : await reply.json();
  if (answer.refused) throw new Error(answer.refused);
  return answer;
}

/**
 * Makes a call, and gives it once it has ended.
 * @param {Order} order
 * @param {(progress: Progress) => void} hear
 * @returns {Promise<Call>}
 */
export async function call(order, hear) {
  const reader = (await send("calls", order)).body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const piece = await reader?.read().catch(() => undefined);
    if (!piece?.value) break;
    const lines = piece.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      /** @type {Progress} */
      const progress = JSON.parse(line);
      if (progress.ended) return progress.ended;
      hear(progress);
    }
  }
  const refusal = unfinished.startsWith('{"refused"') ? JSON.parse(unfinished).refused : undefined;
  throw new Error(refusal ?? "The server stopped before the call ended.");
}
