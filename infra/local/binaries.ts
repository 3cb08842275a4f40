import { execFileSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

// Not under the home folder: Postgres refuses root, and its stand-in user must be able to read this.
const UNPACKED = join(tmpdir(), `shoal-binaries-${process.getuid?.() ?? 0}`);

const PROGRAMS = {
  initdb: {
    debianPackage: "postgresql",
    advice: "Install PostgreSQL 15 or later (brew install postgresql).",
  },
  "nats-server": { debianPackage: "nats-server", advice: "Install nats-server (brew install nats-server)." },
  pgbouncer: { debianPackage: "pgbouncer", advice: "Install PgBouncer (brew install pgbouncer)." },
  chromium: {
    debianPackage: "chromium",
    advice: "Run npx playwright-core install chromium, or name a Chrome in CHROME_BIN.",
  },
};
type Program = keyof typeof PROGRAMS;

export interface Installation {
  folder: string;
  env: NodeJS.ProcessEnv;
}

/** Finds a program. On Debian and Ubuntu a missing one is unpacked from the distribution's packages, without root. */
export function locate(program: Program): Installation {
  const root = join(UNPACKED, program);
  const onPath = process.env.PATH?.split(delimiter) ?? [];
  const holds = (folder: string): boolean => existsSync(join(folder, program));
  const installed = [...programFolders("/"), ...onPath].find(holds);
  if (installed) return { folder: installed, env: process.env };

  const missing = (cause?: unknown): Error =>
    new Error(`${program} is not installed, and could not be fetched. ${PROGRAMS[program].advice}`, {
      cause,
    });
  if (!existsSync("/usr/bin/apt-get")) throw missing();
  mkdirSync(UNPACKED, { recursive: true });
  if (statSync(UNPACKED).uid !== process.getuid?.())
    throw new Error(`${UNPACKED} belongs to another user. Remove it.`);
  try {
    if (!existsSync(root)) unpack(PROGRAMS[program].debianPackage, root);
  } catch (cause) {
    throw missing(cause);
  }
  const folder = programFolders(root).find(holds);
  // Ubuntu's package of Chromium holds only a pointer to a snap.
  if (!folder) throw missing(`It is not in ${root}. Remove that folder to fetch it again.`);
  const libraries = ["usr/lib", "lib"]
    .flatMap((parent) => subfolders(join(root, parent)))
    .flatMap((folder) => [folder, join(folder, "pulseaudio")]);
  // Fonts are looked for under XDG_DATA_HOME.
  const paths = { LD_LIBRARY_PATH: libraries.join(delimiter), XDG_DATA_HOME: join(root, "usr/share") };
  return { folder, env: { ...process.env, ...paths } };
}

function programFolders(root: string): string[] {
  const postgres = subfolders(join(root, "usr/lib/postgresql")).map((version) => join(version, "bin"));
  // Debian's launcher for Chromium, in usr/bin, works only where it was meant to be installed.
  return [
    ...postgres.reverse(),
    join(root, "usr/lib/chromium"),
    join(root, "usr/sbin"),
    join(root, "usr/bin"),
  ];
}

function subfolders(parent: string): string[] {
  return existsSync(parent) ? readdirSync(parent).map((name) => join(parent, name)) : [];
}

/** Downloads a package and whatever it needs that is not installed, with package lists of its own. */
function unpack(debianPackage: string, root: string): void {
  console.error(`Fetching ${debianPackage} into ${root}`);
  const work = mkdtempSync(join(UNPACKED, "fetch-"));
  const [lists, archives, tree] = [join(work, "lists"), join(work, "archives"), join(work, "tree")];
  for (const folder of [lists, archives]) mkdirSync(join(folder, "partial"), { recursive: true });
  chmodSync(work, 0o755);
  const settings = [
    `Dir::State::Lists=${lists}`,
    `Dir::Cache=${work}`,
    `Dir::Cache::Archives=${archives}`,
    "Debug::NoLocking=1",
  ];
  const apt = (...args: string[]): unknown =>
    execFileSync("apt-get", ["-qq", ...settings.flatMap((setting) => ["-o", setting]), ...args], {
      stdio: "pipe",
    });
  try {
    apt("update");
    apt("install", "--download-only", "--no-install-recommends", "--yes", debianPackage);
    for (const file of subfolders(archives).filter((name) => name.endsWith(".deb")))
      execFileSync("dpkg", ["-x", file, tree]);
    if (!existsSync(root)) renameSync(tree, root);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}
