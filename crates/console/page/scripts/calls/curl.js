// An upstream request as a shell command. Its secrets stay masked.

/** @param {string} word */
function quote(word) {
  return /^[\w./:=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * Undefined if not all of the request was kept.
 * @param {Part} part
 */
export function curlOf({ name, request }) {
  if (!request || request.body?.isWhole === false || name.endsWith("…")) return undefined;
  const [method = "", url = ""] = name.split(" ");
  const headers = request.headers.filter(([header]) => header !== "content-length");
  return [
    `curl -sS --globoff ${method === "HEAD" ? "-I" : `-X ${quote(method)}`} ${quote(url)}`,
    ...headers.map(([header, value]) => `-H ${quote(`${header}: ${value}`)}`),
    ...(request.body ? [`--data-raw ${quote(request.body.text)}`] : []),
  ].join(" \\\n  ");
}
