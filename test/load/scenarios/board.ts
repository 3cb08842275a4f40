import assert from "node:assert";
import { launch } from "../../support/launch.ts";
import { newUser, type User } from "../../support/user.ts";
import { median, secondsOf } from "../harness/measure.ts";
import { printTable, type Scenario } from "../harness/scenario.ts";

const SMALL = 1000;
const [BATCH, ROUNDS] = [200, 41];
const REPO = "github.com/acme/repo1";

/** The tasks that cannot be claimed have the highest priority, so a scan in order would have to pass them all. */
function taskOf(n: number) {
  const kinds = [
    { status: "done", priority: 9 },
    { status: "done", priority: 9 },
    { depends_on: ["t-root"], priority: 8 },
    { parent: `t-${n - 1}`, priority: 8 },
    { not_before: "2999-01-01", priority: 7 },
    { assignee: "someone", priority: 6 },
    {},
    { depends_on: [`t-${n - 7}`] },
  ];
  const dates = { created_at: "2026-01-01", updated_at: "2026-01-01" };
  const common = {
    id: `t-${n}`,
    title: `Task ${n}`,
    status: "open",
    priority: 0,
    labels: n % 8 === 6 ? ["common", `rare-${n}`] : ["common"],
    repo: `github.com/acme/repo${n % 3}`,
  };
  return { ...common, ...dates, ...kinds[n % kinds.length] };
}

async function fill({ api }: User, size: number) {
  await api("swarm_import_tasks", { tasks: [{ ...taskOf(6), id: "t-root", gate: true }] });
  for (let first = 0; first < size; first += BATCH)
    await api("swarm_import_tasks", {
      tasks: Array.from({ length: BATCH }, (_, index) => taskOf(first + index)),
    });
}

async function timings({ api }: User) {
  const { member_key } = await api("swarm_join", { name: "worker" });
  const list = (filter: object) => async () =>
    assert((await api("swarm_list_tasks", { ...filter, member_key })).tasks.length > 0);
  let task_id = "";
  const claim = (filter: object) => async () => {
    task_id = (await api("swarm_claim_task", { ...filter, member_key })).id;
  };
  const steps = {
    list: list({}),
    "list ready": list({ ready: true }),
    "list open": list({ status: "open" }),
    "list done": list({ status: "done" }),
    "list a repo": list({ repo: REPO }),
    "list ready in a repo": list({ ready: true, repo: REPO }),
    "list a rare label": list({ labels: ["rare-998"] }),
    "list a common label": list({ labels: ["common"] }),
    "list ready with a rare label": list({ ready: true, labels: ["rare-998"] }),
    "list ready with a common label": list({ ready: true, labels: ["common"] }),
    "show by id": list({ task_id: "t-999" }),
    claim: claim({}),
    "list claimed": list({ status: "claimed" }),
    release: () => api("swarm_release_task", { task_id, member_key }),
    "claim in a repo": claim({ repo: REPO }),
    complete: () => api("swarm_complete_task", { task_id, member_key }),
    reopen: () => api("swarm_reopen_task", { task_id, member_key }),
  };
  const samples = new Map(Object.keys(steps).map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++)
    for (const [name, step] of Object.entries(steps)) samples.get(name).push(1000 * (await secondsOf(step)));
  return new Map([...samples].map(([name, ms]) => [name, median(ms)]));
}

export default {
  about:
    "Listing and claiming on a board of 1,000 tasks and on one of `--size`, each on a server of its own. A quarter are done, and half are blocked, deferred or another's, and outrank those that are ready.",
  async run({ mode, size = 100_000 }) {
    const results: Map<string, number>[] = [];
    for (const count of [SMALL, size]) {
      const shoal = await launch({ mode });
      const user = newUser(shoal);
      console.log(`${count} tasks imported in ${(await secondsOf(() => fill(user, count))).toFixed(1)} s`);
      results.push(await timings(user));
      await shoal.stop();
    }
    const [small, large] = results;
    printTable(
      [...small].map(([name, ms]) => ({
        name,
        [`ms at ${SMALL}`]: ms,
        [`ms at ${size}`]: large.get(name),
        ratio: large.get(name) / ms,
      })),
    );
  },
} satisfies Scenario;
