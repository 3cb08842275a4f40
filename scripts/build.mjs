import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build, transform } from "esbuild";
import { buildConsole } from "./build-console.mjs";
import { withQuickSpreads } from "./quick-spreads.mjs";

// The fault tests build deliberately broken variants: `node scripts/build.mjs FOLDER FROM TO`.
const [outdir = "dist", from, to] = process.argv.slice(2);
const manifest = JSON.parse(readFileSync("package.json", "utf8"));

/** Makes `import.meta.url` name the source file, so that a path from it means the same bundled or not. */
const sourceUrls = {
  name: "source-urls",
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const url = `new URL(${JSON.stringify(`../${relative(".", path)}`)}, import.meta.url)`;
      const source = readFileSync(path, "utf8").replaceAll("import.meta.url", url);
      return { contents: from ? source.replace(from, to) : source, loader: "ts" };
    });
  },
};

/** `z.locales` would bring in every language's messages: half of zod's size. */
const englishZod = {
  name: "english-zod",
  setup(bundler) {
    bundler.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};

const options = {
  outdir,
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  write: false,
  // The root's dependencies are those that load files of their own at run time.
  external: Object.keys(manifest.dependencies),
  plugins: [sourceUrls, englishZod],
};

/** esbuild splits only ES modules, but CommonJS starts much sooner, and can be given its bytecode. */
async function launchable({ path, text }) {
  const { code } = await transform(text, {
    format: "cjs",
    target: "node20",
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "bundleUrl" },
  });
  const source = `(function (module, require, bundleUrl) { "use strict"; ${withQuickSpreads(code)}})`;
  return [
    [basename(path), source],
    [`${basename(path)}.v8`, bytecodeOf(source, basename(path))],
  ];
}

/** Of every function, not only the outermost. The flag is put back first, or V8 would refuse the result. */
function bytecodeOf(source, filename) {
  setFlagsFromString("--no-lazy");
  const script = new Script(source, { filename });
  setFlagsFromString("--lazy");
  return script.createCachedData();
}

const [command, worker] = await Promise.all([
  build({ ...options, entryPoints: ["cli/src/main.ts"], splitting: true }),
  build({ ...options, entryPoints: ["libs/event-store/src/embedded/worker.ts"] }),
]);

const files = new Map([
  ...(await Promise.all(command.outputFiles.map(launchable))).flat(),
  ["pglite-worker.mjs", worker.outputFiles[0].text],
  ["package.json", '{ "type": "commonjs" }\n'],
  ["shoal.js", readFileSync("scripts/launcher.cjs")],
]);

mkdirSync(outdir, { recursive: true });
for (const [name, content] of files) writeFileSync(join(outdir, name), content);
chmodSync(join(outdir, "shoal.js"), 0o755);
for (const name of readdirSync(outdir)) {
  if (/\.(js|v8)$/.test(name) && !files.has(name)) rmSync(join(outdir, name));
}

// Every variant serves the one console in dist.
if (outdir === "dist") await buildConsole();
