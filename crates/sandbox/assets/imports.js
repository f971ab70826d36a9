// Lets a cell import what `npm install` has put in the sandbox, also after the kernel has started.
{
  const { createRequire, isBuiltin, registerHooks } = await import("node:module");
  const { existsSync, statSync } = await import("node:fs");
  const { dirname, join } = await import("node:path");
  const { pathToFileURL } = await import("node:url");

  // It is unset if the context's folder has Deno settings of its own, which then decide what an import means.
  const folder = Deno.env.get("NAFTIKO_CWD");
  if (folder) {
    Deno.env.delete("NAFTIKO_CWD");
    Deno.chdir(folder);
  }

  const ABSENT_IS_FINE = { throwIfNoEntry: false };
  const upwards = (path) => path === "/" ? [path] : [path, ...upwards(dirname(path))];
  const shared = (Deno.env.get("NODE_PATH") ?? "").split(":").map(dirname);
  const fileIn = (path) => pathToFileURL(join(path, "cell.js")).href;
  const packageOf = (specifier) => specifier.match(/^(@[^/]+\/)?[^/]+/)?.[0];
  // The folder whose `node_modules` has the package: the sandbox's own first, and then the host's.
  const homeOf = (specifier) => {
    const name = /^[./#]|:/.test(specifier) || isBuiltin(specifier) ? undefined : packageOf(specifier);
    return name && [...upwards(Deno.cwd()), ...shared].find((path) => existsSync(join(path, "node_modules", name)));
  };

  globalThis.require = new Proxy(createRequire(`${Deno.cwd()}/`), {
    apply(own, _, [specifier]) {
      const home = homeOf(specifier);
      return (home ? createRequire(fileIn(home)) : own)(specifier);
    },
  });

  // TypeScript lets code name any member of a CommonJS package in an import, and so models do.
  const withEveryName = (specifier, parentURL, resolved) => {
    try {
      const load = createRequire(parentURL);
      const file = load.resolve(specifier);
      // A package that offers `import` a file of its own gets that. `lodash/fp` offers none, for lack of `.js`.
      const hasOwn = pathToFileURL(file).href !== resolved.url && statSync(new URL(resolved.url), ABSENT_IS_FINE)?.isFile();
      if (hasOwn || isModule(file)) return resolved;
      const exported = load(specifier);
      const names = Object.keys(exported).filter((name) => name !== "default").map((name) => JSON.stringify(name));
      const source = [
        `const all = process.getBuiltinModule("module").createRequire(${JSON.stringify(parentURL)})(${JSON.stringify(specifier)});`,
        `export default all.__esModule && "default" in all ? all.default : all;`,
        ...names.map((name, index) => `const _${index} = all[${name}]; export { _${index} as ${name} };`),
      ];
      return { url: `data:text/javascript,${encodeURIComponent(source.join("\n"))}`, shortCircuit: true };
    } catch {
      return resolved;
    }
  };
  const isModule = (file) => {
    const manifest = upwards(dirname(file)).map((path) => join(path, "package.json")).find((path) => existsSync(path));
    return file.endsWith(".mjs") || (!file.endsWith(".cjs") && JSON.parse(Deno.readTextFileSync(manifest)).type === "module");
  };

  const resolve = (specifier, context, next) => {
    const isFromCell = !context.parentURL && context.conditions.includes("import");
    if (!isFromCell || isBuiltin(specifier)) return next(specifier, context);
    if (/^\.\.?\//.test(specifier)) return next(new URL(specifier, fileIn(Deno.cwd())).href, context);
    const bare = specifier.replace(/^npm:((?:@[^/]+\/)?[^@/]+)(?:@[^/]*)?/, "$1");
    if (/^[/#]|:/.test(bare)) return next(specifier, context);

    // Deno remembers for good that a package was missing, so it is asked only for one that is there.
    const home = homeOf(bare);
    if (!home) throw `Cannot find package '${packageOf(bare)}'`;
    const parentURL = fileIn(home);
    return withEveryName(bare, parentURL, next(bare, { ...context, parentURL }));
  };
  if (folder) registerHooks({ resolve });
}
