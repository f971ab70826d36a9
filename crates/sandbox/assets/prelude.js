// Gives Deno's kernel what code written for Node.js takes for granted.
{
  const { createRequire } = await import("node:module");
  globalThis.require = createRequire(`${Deno.cwd()}/`);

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

  // Left alone, an error in a timer or a stray promise stalls the kernel's event loop, and no one is told.
  for (const [kind, member] of [["error", "error"], ["unhandledrejection", "reason"]]) {
    addEventListener(kind, (event) => {
      event.preventDefault();
      console.error("Uncaught", event[member]);
    });
  }
}
