import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { build } from "esbuild";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));

/** Makes `import.meta.url` name the source file, so that a path from it means the same bundled or not. */
const sourceUrls = (readSource) => ({
  name: "source-urls",
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const url = `new URL(${JSON.stringify(`../${relative(".", path)}`)}, import.meta.url)`;
      return { contents: readSource(path).replaceAll("import.meta.url", url), loader: "ts" };
    });
  },
});

/** `z.locales` would bring in every language's messages: half of zod's size. */
const englishZod = {
  name: "english-zod",
  setup(bundler) {
    bundler.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};

/** Large modules that a hook rarely needs. It loads them from the command's bundle, which has an entry for each. */
const RARE_IN_HOOKS = {
  "start-server": "cli/src/hooks/start-server.ts",
  exclusion: "cli/src/hooks/exclusion.ts",
};

const withoutRareModules = {
  name: "without-rare-modules",
  setup(bundler) {
    bundler.onResolve({ filter: /\.ts$/ }, ({ path, resolveDir, kind }) => {
      const [name] =
        Object.entries(RARE_IN_HOOKS).find(([, file]) => resolve(file) === resolve(resolveDir, path)) ?? [];
      return name && kind === "dynamic-import" ? { path: `./${name}.js`, external: true } : undefined;
    });
  },
};

/** Bundles the command into `outdir`, a folder in the repository's root. Each `import()` becomes a chunk. */
export async function bundle(outdir, readSource = (path) => readFileSync(path, "utf8")) {
  const options = {
    outdir,
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20",
    sourcemap: true,
    sourcesContent: false,
    write: false,
    // CommonJS dependencies require Node's own modules.
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
    // The root's dependencies are those that load files of their own at run time.
    external: Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies }),
    plugins: [sourceUrls(readSource), englishZod],
  };
  const builds = await Promise.all([
    build({
      ...options,
      entryPoints: {
        shoal: "cli/src/main.ts",
        "upload-reader": "cli/src/import/upload/reader.ts",
        ...RARE_IN_HOOKS,
      },
      splitting: true,
    }),
    // One CommonJS file loads in half the time of the two dozen modules that splitting would make of it.
    build({
      ...options,
      entryPoints: { hook: "cli/src/hooks/main.ts" },
      format: "cjs",
      banner: {},
      outExtension: { ".js": ".cjs" },
      plugins: [withoutRareModules],
    }),
    build({
      ...options,
      entryPoints: {
        "pglite-worker": "libs/event-store/src/embedded/worker.ts",
        "model-process": "services/memory/src/embeddings/local/process.ts",
      },
      outExtension: { ".js": ".mjs" },
    }),
  ]);

  const files = new Map(builds.flatMap(({ outputFiles }) => outputFiles.map((file) => [file.path, file])));
  mkdirSync(outdir, { recursive: true });
  for (const { path, contents } of files.values()) writeFileSync(path, contents);
  chmodSync(join(outdir, "shoal.js"), 0o755);
  // Chunks are named by their content, so those of earlier builds would pile up.
  for (const entry of readdirSync(outdir, { withFileTypes: true })) {
    const path = resolve(outdir, entry.name);
    if (entry.isFile() && !files.has(path)) rmSync(path);
  }
}
