import { DAY_MS, isoTime } from "@shoal/contracts/time";
import type { Page } from "playwright-core";
import { launchChromium } from "../../browser/chromium.ts";
import { signInLink, visit } from "../../browser/views.ts";
import { launch } from "../../support/launch.ts";
import { chat } from "../../support/memory.ts";
import { owner, type User } from "../../support/user.ts";
import { median } from "../harness/measure.ts";
import { Prose } from "../harness/prose.ts";
import { printTable, type Scenario } from "../harness/scenario.ts";

const TURNS = 20;
const BATCH_MESSAGES = 2000;
const REPOS = 20;
const FILES_PER_REPO = 200;
const SESSIONS_PER_NOTE = 50;
const DAYS = 1000;
const ROUNDS = 11;

const repoOf = (session: number) => `example.org/team/app${session % REPOS}`;
/** It has only the first few sessions, so a list of the newest must look far for them. */
const OLD_REPO = "example.org/team/prototype";

/** A view has shown once nothing in it is loading, and an element that `selector` finds holds `text`. */
type Target = [path: string, selector: string, text?: string];
type Views = Record<string, (round: number) => Target>;

export default {
  about:
    "How long the console's views take to show in Chromium, at a tenth of --size messages and at all of them.",
  async run({ mode, seed, size = 1_000_000 }) {
    const [browser, ...servers] = await Promise.all([launchChromium(), launch({ mode }), launch({ mode })]);
    try {
      const prose = new Prose(seed);
      const long = Math.min(10_000, size / 100);
      const consoles = [];
      for (const [place, messages] of [size / 10, size].entries()) {
        const user = owner(servers[place]);
        const id = await saveLongConversation(user, prose, long);
        await saveSessions(user, prose, long, messages);
        const page = await browser.newPage();
        await page.goto(await signInLink(user, "/thinking"));
        consoles.push({ page, views: viewsOf(prose, { id, long, size: messages }) });
      }
      const rows = [];
      for (const view of Object.keys(consoles[0].views)) {
        // The two sizes take turns, so that other work on the machine slows both alike.
        const [few, all] = [[], []] as number[][];
        for (let round = 0; round < ROUNDS; round++)
          for (const [place, { page, views }] of consoles.entries())
            [few, all][place].push(await timeView(page, views[view](round)));
        rows.push({
          view,
          [`median ms at ${size / 10}`]: median(few),
          [`at ${size}`]: median(all),
          ratio: median(all) / median(few),
          "slowest ms": Math.max(...all),
        });
      }
      printTable(rows);
    } finally {
      await Promise.all([browser.close(), ...servers.map((server) => server.stop())]);
    }
  },
} satisfies Scenario;

function textsOf(prose: Prose, first: number, length: number) {
  return Array.from({ length }, (_, turn) => prose.message(first + turn));
}

async function saveLongConversation(user: User, prose: Prose, length: number) {
  const { id } = await user.api("memory_insert", { conversation_json: chat(textsOf(prose, 0, TURNS)) });
  for (let after = TURNS; after < length; after += BATCH_MESSAGES) {
    const { messages } = chat(textsOf(prose, after, Math.min(BATCH_MESSAGES, length - after)));
    await user.api("memory_append", { id, after, messages });
  }
  return id;
}

/** Coding sessions, each with two edits and a command, over some years and repositories, and a note now and then. */
async function saveSessions(user: User, prose: Prose, from: number, to: number) {
  for (let first = from; first < to; first += BATCH_MESSAGES) {
    const items = [];
    for (let start = first; start < Math.min(to, first + BATCH_MESSAGES); start += TURNS) {
      const session = start / TURNS;
      const age = ((session * 0.618034) % 1) * DAYS * DAY_MS;
      const isOld = start < from + 5 * TURNS;
      const header = {
        repo: isOld ? OLD_REPO : repoOf(session),
        timestamp: isoTime(Math.round(Date.now() - (isOld ? DAYS * DAY_MS : age))),
      };
      const files = [0, 1].map((n) => `src/part${(Math.floor(session / REPOS) * 2 + n) % FILES_PER_REPO}.ts`);
      const steps = [
        ...files.map((file) => ({
          kind: "edit",
          text: file,
          files: [file],
          output: `+${prose.marker(-start)}`,
        })),
        { kind: "command", text: "npm test", output: "12 passed" },
      ].map((step, key) => ({ ...step, key: String(key), after: 2, outcome: "ok" }));
      items.push({ ...chat(textsOf(prose, start, TURNS), header), steps });
      if (session % SESSIONS_PER_NOTE === 1)
        items.push({ ...header, kind: "note", text: prose.message(-start) });
    }
    await user.api("memory_import", { items });
  }
}

function viewsOf(prose: Prose, { id, long, size }: { id: string; long: number; size: number }): Views {
  const deep = (round: number) => Math.floor(long * (1 - round / ROUNDS)) - 1;
  const search = (view: string, n: number): Target => [
    `${view}?q=${encodeURIComponent(prose.question(n))}`,
    // Among a million messages, the one that a question of common words was made from may not be on the first page.
    ".item:has(mark)",
  ];
  return {
    Start: () => ["/", ".tile", "000 messages"],
    "Memory, with its calendar": () => ["/memory", ".days a"],
    "Memory of one repository": (round) => [`/memory?repo=${repoOf(round)}`, ".days a"],
    "Memory of one day": (round) => {
      const day = isoTime(Date.now() - (1 + round) * 80 * DAY_MS).slice(0, 10);
      return [`/memory?since=${day}&until=${day}`, ".item"];
    },
    "A search of everything": (round) => search("/search", size - 1 - round),
    "A search of memory": (round) => search("/memory", size - 1 - ROUNDS - round),
    "An unfinished word": (round) => [`/search?q=${prose.marker(deep(round)).slice(0, -1)}`, "mark"],
    "The long conversation, at a hit": (round) => [
      `/memory?id=${id}&at=${deep(round)}`,
      ".message[aria-current]",
      prose.marker(deep(round)),
    ],
    Notes: () => ["/notes", ".item"],
    "Notes to review": () => ["/notes?tab=review", ".panel"],
    Repositories: () => ["/repos", ".item"],
    "A busy repository": (round) => [`/repos?id=${repoOf(round)}`, ".item"],
    "An old, small repository": () => [`/repos?id=${OLD_REPO}`, ".item"],
    "A file's history": (round) => [`/repos?id=${repoOf(round)}&path=src/part${20 + round}.ts`, ".changes"],
    "The state of capture": () => ["/system", "a.item"],
    "The event feed": () => ["/system?tab=events", ".event"],
  };
}

/** Timed inside the page, frame by frame, since Playwright looks for an element only now and then. */
async function timeView(page: Page, target: Target) {
  await visit(page, "/thinking");
  return page.evaluate(async ([path, selector, text = ""]) => {
    const start = performance.now();
    history.pushState(null, "", path);
    dispatchEvent(new PopStateEvent("popstate"));
    while (performance.now() - start < 60_000) {
      await new Promise(requestAnimationFrame);
      const isThere = [...document.querySelectorAll(selector)].some((each) =>
        each.textContent?.includes(text),
      );
      if (isThere && !document.querySelector("[aria-busy=true]")) return performance.now() - start;
    }
    throw new Error(`${path} did not show.`);
  }, target);
}
