// Gives Deno's kernel what code written as a script for Node.js takes for granted.
{
  const script = `${Deno.cwd()}/cell.js`;
  globalThis.module = { id: ".", filename: script, exports: {} };
  Object.assign(globalThis, { exports: module.exports, __filename: script, __dirname: Deno.cwd() });
  Object.defineProperty(require, "main", { value: module, configurable: true });

  // Deno keeps the last value in `_`, and prints a line when code takes the name for lodash.
  const lastValue = Object.getOwnPropertyDescriptor(globalThis, "_");
  const take = (value) => Object.defineProperty(globalThis, "_", { value, writable: true, configurable: true });
  Object.defineProperty(globalThis, "_", { ...lastValue, set: take });

  // These streams write to the kernel's own descriptors, where no caller would see the output.
  for (const [stream, isError] of [[process.stdout, false], [process.stderr, true]]) {
    const decoder = new TextDecoder();
    stream.write = (chunk, ...rest) => {
      const text = typeof chunk === "string" ? chunk : decoder.decode(chunk, { stream: true });
      Deno[Deno.internal].core.print(text, isError);
      rest.find((argument) => typeof argument === "function")?.();
      return true;
    };
  }

  // A script that ends in `main()` runs until that is done. So a last value that is a promise is awaited.
  const { jupyter } = Deno[Deno.internal];
  const show = jupyter.broadcastResult;
  jupyter.broadcastResult = async (count, value) => {
    try {
      value = await value;
    } catch (reason) {
      const error = reason instanceof Error ? reason : { name: "Error", message: Deno.inspect(reason) };
      const traceback = error.stack?.split("\n") ?? [];
      return await Deno.jupyter.broadcast("error", { ename: error.name, evalue: error.message, traceback });
    }
    await show(count, value);
  };

  // Left alone, an error in a timer or a stray promise stalls the kernel's event loop, and no one is told.
  for (const [kind, member] of [["error", "error"], ["unhandledrejection", "reason"]]) {
    addEventListener(kind, (event) => {
      event.preventDefault();
      console.error("Uncaught", event[member]);
    });
  }
}
