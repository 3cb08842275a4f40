import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";

const outdir = "dist/database";

/**
 * Makes the empty database that every data folder starts from, once for each version of PGlite.
 * Running initdb at a user's first start instead would take seconds, and twice the memory of any other start.
 */
export async function buildDatabase() {
  const version = JSON.parse(readFileSync("package.json", "utf8")).dependencies["@electric-sql/pglite"];
  const stamp = `${outdir}/version`;
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === version) return;
  // Keeps V8 from optimising code that runs once. See libs/event-store/src/embedded/pglite.ts.
  setFlagsFromString("--wasm-tier-up-filter=0");
  const { PGlite } = await import("@electric-sql/pglite");
  const scratch = mkdtempSync(join(tmpdir(), "shoal-build-"));
  const pglite = await PGlite.create(scratch, { initDbStartParams: ["-c", "shared_buffers=4MB"] });
  await pglite.close();
  mkdirSync(outdir, { recursive: true });
  const { create } = await import("tar");
  await create({ file: `${outdir}/empty.tgz`, cwd: scratch, gzip: true, portable: true }, ["."]);
  rmSync(scratch, { recursive: true });
  writeFileSync(stamp, version);
}
