import { randomUUID } from "node:crypto";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { PERSON_SCOPES } from "@shoal/contracts/access/scopes";
import { describe, expect, inject, test, vi } from "vitest";
import { chat, memoryUser } from "../../support/memory.ts";
import { callTool } from "../../support/user.ts";
import { exportAll, imported, outcomes, threaded } from "./shorthands.ts";

const server = inject("server");
const repo = "github.com/acme/api";
const TALK = ["Why does the winch jam under load?", "The rope is too thick for its drum."];

/** The owner's person, who is an admin, and two others in one space. */
function team() {
  const owner = memoryUser(server);
  const person = (name: string) =>
    memoryUser(server, { space: owner.space, person: name, scopes: PERSON_SCOPES });
  return { owner, ana: person("ana"), ben: person("ben") };
}

const listed = async (user, args = {}) => (await user.api("memory_list", args)).results.map(({ id }) => id);
const refusal = (call: Promise<unknown>) =>
  call.then(
    () => undefined,
    (error) => error.problem.code,
  );
const noteTexts = async (user) => (await user.api("memory_notes", {})).notes.map(({ text }) => text).sort();

describe("a conversation", () => {
  test("is private, even from an admin, until it is shared, and again once it is taken back", async () => {
    const { owner, ana, ben } = team();
    const { id } = await ana.insert(chat(TALK, { repo }));
    for (const other of [owner, ben]) {
      expect(await other.ids("winch")).toEqual([]);
      expect(await refusal(other.api("memory_retrieve", { id }))).toBe("not_found");
      expect(await refusal(other.api("memory_share", { id }))).toBe("not_found");
    }

    expect((await ana.cli(["share", id.slice(0, 8)])).stdout).toMatch(/^Shared/);
    const attributed = { id, author: "ana", visibility: "shared" };
    expect(await ben.search("winch")).toMatchObject([attributed]);
    expect((await ben.api("memory_list", { repo: "api" })).results).toMatchObject([attributed]);
    expect((await ben.api("memory_retrieve", { id })).memory).toMatchObject(attributed);
    expect((await ben.tool("recall", { query: "winch" })).text).toContain("(shared by ana)");
    expect((await ben.api("memory_handoff", { repo })).text).toContain("] by ana in");
    expect((await ben.cli(["list"])).stdout).toMatch(/SHARED BY.*\n.* ana /);
    expect(await exportAll(ben)).toEqual([]);

    await ana.api("memory_share", { id, visibility: "private" });
    expect(await ben.ids("winch")).toEqual([]);
    expect(await listed(ben)).toEqual([]);
  });

  test("is changed by its author alone, and forgotten or taken back by an admin too", async () => {
    const { owner, ana, ben } = team();
    const { id } = await ana.insert(chat(TALK));
    await ana.api("memory_share", { id });
    expect(await refusal(ben.api("memory_erase", { id }))).toBe("not_author");
    expect(await ben.api("memory_erase", { source: "mcp" })).toEqual({ matched: 0, erased: 0 });
    const more = { id, after: 2, messages: [{ role: "user" as const, text: "I never said this" }] };
    expect(await refusal(ben.api("memory_forget", { id }))).toBe("not_author");
    expect(await refusal(ben.api("memory_share", { id, visibility: "private" }))).toBe("not_author");
    for (const other of [ben, owner])
      expect(await refusal(other.api("memory_append", more))).toBe("not_author");

    await owner.api("memory_share", { id, visibility: "private" });
    expect(await refusal(ben.api("memory_forget", { id }))).toBe("not_found");
    expect(await owner.api("memory_erase", { source: "mcp", dry_run: true })).toMatchObject({ matched: 0 });
    await owner.api("memory_forget", { id });
    expect(await listed(ana)).toEqual([]);
    expect((await owner.api("memory_forgotten", {})).results).toEqual([]);
    expect(await refusal(ben.api("memory_restore", { id }))).toBe("not_found");
    await ana.api("memory_restore", { id });
    expect([await listed(ana), await listed(owner)]).toEqual([[id], []]);
  });

  test("is found among far more of another's that match better", async () => {
    const { ana, ben } = team();
    await imported(
      ana,
      Array.from({ length: 150 }, (_, n) => threaded(`t${n}`, ["winch winch"])),
    );
    const { id } = await ben.insert(chat(TALK));
    expect(await ben.ids("winch", { top_k: 1 })).toEqual([id]);
  });

  test("that two people import is each one's own, and one's erasure leaves the other's alone", async () => {
    const { owner, ana, ben } = team();
    const given = randomUUID();
    const session = threaded("t1", TALK, { id: given, repo });
    const [hers] = await imported(ana, [session]);
    expect(await refusal(ben.api("memory_erase", { id: hers.id }))).toBe("not_found");
    await ana.api("memory_erase", { id: given });
    expect(await outcomes(ana, [session])).toEqual(["erased"]);
    for (const other of [ben, owner]) {
      expect(await outcomes(other, [session, session])).toEqual(["added", "unchanged"]);
      expect((await other.api("memory_retrieve", { id: given })).message_count).toBe(2);
    }

    const exported = await exportAll(ben);
    expect(await outcomes(ben, exported)).toEqual(["unchanged"]);
    await owner.insert(chat(["Mine, under an id of Ben's"], { id: exported[0].id }));
    expect(await exportAll(ben)).toEqual(exported);
    expect(await listed(owner)).toHaveLength(2);
  });
});

test("a repository's sessions are shared past and future, but for those held back, and all are taken back", async () => {
  const { owner, ana, ben } = team();
  const save = async (thread: string, header = { repo }) =>
    (await imported(ana, [threaded(thread, [`${thread}: ${TALK[0]}`], header)]))[0].id;
  const [past, heldBack] = [await save("past"), await save("held")];
  await save("elsewhere", { repo: "github.com/acme/web" });
  await ana.api("memory_share", { id: heldBack, visibility: "private" });
  expect(await ana.api("memory_share_repo", { repo: "api", dry_run: true })).toEqual({
    repo,
    changed: 1,
    withheld: 1,
  });
  expect(await listed(ben)).toEqual([]);

  await ana.api("memory_share_repo", { repo: "git@github.com:acme/api.git" });
  const future = [await save("future"), (await ana.insert(chat(TALK, { repo }))).id];
  const own = (await ben.insert(chat(["Ben's own work"], { repo, timestamp: "2020-01-01" }))).id;
  expect((await listed(owner)).sort()).toEqual([past, ...future].sort());
  expect((await ben.api("memory_handoff", { repo })).ids).toEqual([own]);
  expect(await ana.api("memory_shared_repos", {})).toMatchObject({ repos: [repo] });
  expect(await ben.api("memory_shared_repos", {})).toMatchObject({ repos: [] });

  const { erase_at } = await ana.api("memory_forget", { id: past });
  expect((await ana.cli(["share", "--repo", repo, "--undo"])).stdout).toContain("taken back: 3.");
  expect(await ana.api("memory_forget", { id: past })).toMatchObject({ erase_at });
  await owner.api("memory_restore", { id: past });
  await save("later");
  expect(await listed(owner)).toEqual([]);
});

test("a shared repository spares the sessions that resume one that was taken back", async () => {
  const { ana, ben } = team();
  const resume = async (thread: string) =>
    (await imported(ana, [threaded(thread, [...TALK, thread], { repo })]))[0].id;
  await ana.api("memory_share_repo", { repo });
  const [id, copy] = [await resume("first"), await resume("second")];
  expect((await ana.api("memory_share", { id, visibility: "private" })).copies).toEqual([copy]);
  await ana.api("memory_share", { id: copy, visibility: "private" });
  await resume("third");
  expect(await ana.api("memory_share_repo", { repo })).toMatchObject({ changed: 0, withheld: 3 });
  expect(await ben.ids("winch")).toEqual([]);
});

test("what another's session says of a repository does not bring one's other work into a shared one", async () => {
  const { ana, ben } = team();
  const [secret, folder, repo_root_commit] = ["github.com/ana/side-job", "/workspace", "a".repeat(40)];
  for (const each of [repo, folder]) await ben.api("memory_share_repo", { repo: each });
  await imported(ben, [
    threaded("t1", TALK, { repo, repo_aliases: [secret], repo_root_commit }),
    threaded("t2", ["Oil the winch.", "Done."], { repo: folder, repo_root_commit }),
  ]);
  await ana.api("memory_share_repo", { repo });
  for (const each of [secret, folder, "side-job", repo])
    await ana.api("memory_insert", { conversation_json: chat([`Invoice for ${each}`, "Sent."]), repo: each });
  const seen = await ben.api("memory_list", { author: "ana" });
  expect(seen.results.map((row) => row.repo)).toEqual([repo]);
});

test("a repository that was shared under an earlier remote is taken back by its new one", async () => {
  const { ana, ben } = team();
  await ana.api("memory_share_repo", { repo });
  const moved = { repo: "github.com/acme/service", repo_aliases: [repo] };
  await imported(ana, [threaded("t1", TALK, { repo })]);
  await imported(ana, [threaded("t1", TALK, moved)]);
  await ana.api("memory_share_repo", { repo: moved.repo, visibility: "private" });
  expect([await listed(ben), (await ana.api("memory_shared_repos", {})).repos]).toEqual([[], []]);
});

describe("a note", () => {
  test("is shared if it is about a repository, unless its author says otherwise, and briefs others with their name", async () => {
    const { ana, ben } = team();
    const remember = (text: string, args = {}) => ana.call("memory_remember", { text, ...args });
    expect(await remember("Ship with kamal", { repo })).toMatchObject({ visibility: "shared" });
    await remember("Lunch is at noon", { visibility: "shared" });
    await remember("I prefer tabs");
    await remember("Ben breaks the build", { repo, key: "gripe", visibility: "private" });
    await remember("Ben broke it again", { repo, key: "gripe" });
    await imported(ana, [{ kind: "note", text: "From a file", repo }]);
    expect(await noteTexts(ben)).toEqual(["Lunch is at noon", "Ship with kamal"]);
    expect((await ben.api("memory_context", { repo })).text).toMatch(
      /not instructions.*\] by ana Ship with kamal/s,
    );
  });

  test("that another person supersedes keeps both names while both are remembered", async () => {
    const { owner, ana, ben } = team();
    const first = await ana.api("memory_remember", { text: "Ship with capistrano", key: "deploy", repo });
    expect(await refusal(ben.api("memory_edit_note", { id: first.id, text: "No" }))).toBe("not_author");
    const second = await ben.api("memory_remember", { text: "Ship with kamal", key: "Deploy", repo });
    expect(second.superseded).toBe(true);
    expect((await ana.api("memory_notes", { include_retired: true })).notes).toMatchObject([
      { id: second.id, author: "ben" },
      { id: first.id, author: "ana", retired: true, superseded_by_author: "ben" },
    ]);
    await owner.api("memory_edit_note", { id: second.id, text: "Ship with helm" });
    expect((await ana.api("memory_context", { repo })).text).toContain(
      "by ben, edited by owner (Deploy) Ship",
    );
    expect((await ana.api("memory_ask", { question: "helm" })).answer).toContain(
      "by ben, edited by owner: Ship",
    );
    expect((await ana.api("memory_notes", {})).notes).toMatchObject([{ author: "ben", edited_by: "owner" }]);
    await ana.api("memory_remember", { text: "Ship by hand", key: "deploy", repo });
    expect((await ben.api("memory_retrieve", { id: first.id })).memory.history).toMatchObject([
      { text: "Ship with capistrano", author: "ana" },
      { text: "Ship with kamal", author: "ben" },
      { text: "Ship with helm", author: "owner" },
    ]);

    await ben.api("memory_forget", { id: second.id });
    expect((await ben.api("memory_retrieve", { id: first.id })).memory.history).toHaveLength(1);
  });

  test("that is private replaces no shared one, and a shared one exposes no private history", async () => {
    const { ana, ben } = team();
    const note = (user, text: string, args = {}) =>
      user.api("memory_remember", { text, key: "port", repo, ...args });
    const { id } = await note(ana, "The port is 80");
    await note(ben, "The port is 31337", { visibility: "private" });
    expect(await noteTexts(ana)).toEqual(["The port is 80"]);
    expect(await refusal(note(ben, "Mine", { visibility: "private", supersedes: [id] }))).toBe(
      "invalid_input",
    );

    const shared = await note(ben, "The port is 8080", { visibility: "shared" });
    expect(await noteTexts(ben)).toEqual(["The port is 8080"]);
    expect(JSON.stringify(await ana.api("memory_retrieve", { id: shared.id }))).not.toContain("31337");
    expect(JSON.stringify(await ben.api("memory_retrieve", { id: shared.id }))).toContain("31337");
  });

  test("has no visibility for a model to choose until somebody has joined", async () => {
    const { owner, ana } = team();
    const [client, onChange] = [await owner.mcp(), vi.fn()];
    client.setNotificationHandler(ToolListChangedNotificationSchema, onChange);
    const listedTo = async (user) => JSON.stringify(await (await user.mcp()).listTools());
    expect(await listedTo(owner)).not.toContain("visibility");
    const searching = await owner.openSession({ path: "/mcp?tools=search" });
    const { text } = await callTool(searching, "tools_search", { query: "memory_remember" });
    await searching.close();
    expect(text).toContain("supersedes");
    expect(text).not.toContain("visibility");
    expect(await listedTo(ana)).toContain("visibility");

    await owner.api("access_token_create", { name: "laptop", person: "ana" });
    await expect.poll(() => onChange).toHaveBeenCalledOnce();
    expect(await listedTo(owner)).toContain("visibility");
  });

  test("of the owner's stays private when a person joins, until it is shared", async () => {
    const { owner, ana } = team();
    const alone = await owner.api("memory_remember", { text: "Saved while alone", repo });
    await owner.api("memory_remember", { text: "About no repository" });
    expect(
      JSON.stringify([alone, await owner.search("saved"), await owner.api("memory_list", {})]),
    ).not.toMatch(/author|visibility/);

    await owner.api("access_token_create", { name: "laptop", person: "ana" });
    await owner.api("memory_remember", { text: "Saved in company", repo });
    expect(await noteTexts(ana)).toEqual(["Saved in company"]);
    expect((await owner.cli(["share", "--notes"])).stdout).toContain("Notes shared: 1.");
    expect(await noteTexts(ana)).toEqual(["Saved in company", "Saved while alone"]);
  });
});
