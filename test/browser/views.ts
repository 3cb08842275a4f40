import type { Client } from "@shoal/contracts";
import { LINK_FRAGMENT, LINK_PATH } from "@shoal/contracts/console";
import type { Page } from "playwright-core";
import { REPO } from "../../cli/src/demo/samples/memory.ts";
import { seed } from "../../cli/src/demo/seed.ts";
import type { User } from "../support/user.ts";

/** Fills a space with the demo's samples, and returns the URL of each view of them. */
export async function seededViews(api: Client) {
  const { sessionId } = await seed(api);
  const [hit] = (await api("memory_search", { query: "acknowledged" })).results;
  const [{ id: first }] = (await api("swarm_list_tasks", {})).tasks;
  const gate = await api("swarm_post_task", { title: "Close the harbour?", notes: "For a day", gate: true });
  const task = await api("swarm_post_task", {
    title: "Move the gauge",
    notes: "To the **north** wall",
    labels: ["field work"],
    depends_on: [first, gate.id],
  });
  await api("access_person_invite", { name: "ana" });
  await api("access_token_create", { name: "laptop", person: "bo", tools: ["memory/*"] });
  return {
    start: "/",
    memory: "/memory",
    matches: "/memory?q=losing+readings",
    conversation: `/memory?q=batch&id=${hit.id}&at=${hit.chunk_index}`,
    search: "/search?q=readings",
    notes: "/notes",
    review: "/notes?tab=review",
    repositories: "/repos",
    repository: `/repos?id=${REPO}`,
    import: "/import",
    steps: `/memory?id=${hit.id}&steps=open`,
    file: `/repos?id=${REPO}&path=upload.c`,
    note: `/notes?id=${(await api("memory_notes", {})).notes.at(-1).id}`,
    forgotten: "/memory?tab=forgotten",
    tags: "/query",
    query: "/query?q=find+incident+where+Hours+>+2&by=Cause&measure=sum:Hours",
    fault: "/query?q=find+incident+wher+Hours+>+2",
    record: "/query?id=incident-3",
    chains: "/thinking",
    chain: `/thinking?id=${sessionId}`,
    catalogue: "/thinking?tab=models",
    model: "/thinking?model=trade-off-matrix",
    swarm: "/swarm",
    board: "/swarm?tab=tasks",
    task: `/swarm?tab=tasks&task=${task.id}`,
    inbox: "/inbox",
    people: "/people",
    status: "/system",
    servers: "/system?tab=servers",
    tokens: "/system?tab=tokens",
    audit: "/system?tab=audit",
    events: "/system?tab=events",
    projections: "/system?tab=projections",
  };
}

/** Runs in the browser. It goes to a view without loading the page again. */
export async function openInPage(url: string) {
  history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
  await new Promise(requestAnimationFrame);
}

/** Goes to a view, and waits until all of it is there. */
export async function visit(page: Page, path: string) {
  await page.evaluate(openInPage, path);
  await page.locator("main h1").waitFor();
  await page.locator("[aria-busy=true]").first().waitFor({ state: "detached" });
}

export async function signInLink(user: User, path = "/") {
  const { code } = await (await user.post(LINK_PATH, {})).json();
  return user.url + path + LINK_FRAGMENT + code;
}
