import { execFileSync } from "node:child_process";
import { mkdirSync, realpathSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { claudeCodeLine, jsonl, writeFiles } from "../../../test/support/histories.ts";
import { readFiles } from "../../../test/support/read-files.ts";
import { isolatedEnv, scratchFolder } from "../../../test/support/scratch.ts";
import { KnownRepositories } from "./repositories.ts";
import { rulesOf } from "./rules.ts";
import { importConfigOf, rulesNotices } from "./saved-rules.ts";

const API = "github.com/acme/api";
let scratch: ReturnType<typeof scratchFolder>;
const at = (path: string) => join(realpathSync(scratch.path), path);
const git = (...args: string[]) =>
  execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
    cwd: at("code/api"),
    env: isolatedEnv(at("")),
    stdio: "ignore",
  });

beforeEach(() => {
  scratch = scratchFolder();
  for (const [name, path] of Object.entries({ HOME: "", XDG_CONFIG_HOME: "config", XDG_STATE_HOME: "state" }))
    vi.stubEnv(name, at(path));
  mkdirSync(at("code/api"), { recursive: true });
  git("init");
  git("commit", "--allow-empty", "-m", "Start");
  git("remote", "add", "origin", "git@github.com:acme/api.git");
});
afterEach(() => {
  vi.unstubAllEnvs();
  scratch.remove();
});

/** What is stored of a session in this folder. Each call remembers the ones before. */
async function imported(
  folder: string,
  { exclude = [] as string[], gitBranch = undefined as string | undefined } = {},
) {
  const repositories = new KnownRepositories(at("repositories.json"));
  const files = { "s.jsonl": jsonl(claudeCodeLine("s", 0, "Hello", { cwd: at(folder), gitBranch })) };
  const { items } = await readFiles(files, { repositories, rules: rulesOf({ include: [], exclude }) });
  await repositories.save();
  return items[0];
}

test.each([
  ["code/api-fix", "fix", undefined],
  ["code/other", "fix", "fix"],
  ["code/api/.claude/worktrees/x", "fix", undefined],
  ["code/api.worktrees/x", "fix", undefined],
])(
  "the removed worktree %s belongs to its repository, and is excluded with it",
  async (folder, branch, gitBranch) => {
    git("worktree", "add", "-b", branch, at(folder));
    git("worktree", "remove", at(folder));
    expect(await imported(`${folder}/src`, { gitBranch })).toMatchObject({ repo: API });
    expect(await imported(folder, { gitBranch, exclude: [API] })).toBeUndefined();
  },
);

test("a lost folder that nothing ties to a repository stays apart, and is left out if it may be excluded", async () => {
  expect(await imported("code/api-docs", { gitBranch: "main" })).toMatchObject({ repo: at("code/api-docs") });
  expect(await imported("code/spike", { exclude: [API] })).toBeUndefined();
  expect(await imported("elsewhere/api", { exclude: [API] })).toBeUndefined();
  expect(await imported("elsewhere/blog", { exclude: [API] })).toBeDefined();
});

test("a pattern holds through a link to a disk that is not mounted", async () => {
  symlinkSync(at("disk/clients"), at("clients"));
  expect(await imported("disk/clients/bank", { exclude: ["~/clients/**"] })).toBeUndefined();
});

test("a repository keeps its names through a new remote and a move", async () => {
  const first = await imported("code/api");
  expect(first.repo_root_commit).toMatch(/^[\da-f]{40}$/);
  git("remote", "set-url", "origin", "https://example.com/new/name");
  const renamed = {
    repo: "example.com/new/name",
    repo_aliases: [at("code/api"), API],
    repo_root_commit: first.repo_root_commit,
  };
  expect(await imported("code/api")).toMatchObject(renamed);
  renameSync(at("code"), at("moved"));
  expect(await imported("code/api")).toMatchObject(renamed);
  expect(await imported("code/api", { exclude: [API] })).toBeUndefined();
});

test.each([
  [
    "git@work:acme/api",
    { ".ssh/config": "Include conf.d/*", ".ssh/conf.d/a": "Host x wor?\n  HostName=github.com # ours" },
    API,
  ],
  ["ssh://git@github.com-work/acme/api", {}, API],
  ["gh:acme/api", { ".gitconfig": '[url "https://github.com/"]\n\tinsteadOf = gh:' }, API],
  ["git@unknown:acme/api", {}, "unknown/acme/api"],
])("the remote %s is excluded by its real name", async (url, files, repo) => {
  writeFiles(at(""), files);
  git("remote", "set-url", "origin", url);
  expect(await imported("code/api", { exclude: ["github.com/acme/*"] })).toBeUndefined();
  expect(await imported("code/api", { exclude: ["github.com/other/*"] })).toMatchObject({ repo });
});

test("the last rules hold while the config file is away or empty, until it lifts them", async () => {
  const write = (text: string) => writeFiles(at("config/shoal"), { "config.yaml": text });
  const excluded = async () => (await importConfigOf()).config.exclude;
  write("import: { exclude: [secret] }");
  expect([await excluded(), await rulesNotices()]).toEqual([["secret"], []]);
  rmSync(at("config"), { recursive: true });
  expect([await excluded(), await rulesNotices()]).toEqual([
    ["secret"],
    [expect.stringContaining("still hold")],
  ]);
  write("");
  expect(await excluded()).toEqual(["secret"]);
  write("import: {}");
  expect([await excluded(), await rulesNotices()]).toEqual([[], []]);
});
