import { DAY_MS, isoTime } from "@shoal/contracts/time";
import type { Page } from "playwright-core";
import { launchChromium } from "../../browser/chromium.ts";
import { signInLink, visit } from "../../browser/views.ts";
import { launch } from "../../support/launch.ts";
import { chat } from "../../support/memory.ts";
import { owner, type User } from "../../support/user.ts";
import { median, secondsOf } from "../harness/measure.ts";
import { Prose } from "../harness/prose.ts";
import { printTable, type Scenario } from "../harness/scenario.ts";

const TURNS = 20;
const BATCH_MESSAGES = 2000;
const REPOS = 20;
const FILES_PER_REPO = 200;
const SESSIONS_PER_NOTE = 50;
const DAYS = 1000;
const ROUNDS = 5;

const repoOf = (session: number) => `example.org/team/app${session % REPOS}`;
/** It has only the first few sessions, so a list of the newest must look far for them. */
const OLD_REPO = "example.org/team/prototype";

type Views = Record<string, (round: number) => [path: string, shows: string]>;

export default {
  about:
    "How long the console's views take to show in Chromium, at a tenth of --size messages and then at all of them.",
  async run({ mode, seed, size = 1_000_000 }) {
    const [shoal, browser] = await Promise.all([launch({ mode }), launchChromium()]);
    try {
      const user = owner(shoal);
      const prose = new Prose(seed);
      const long = Math.min(10_000, size / 100);
      const id = await saveLongConversation(user, prose, long);
      const page = await browser.newPage();
      const stages = [];
      for (const [from, to] of [
        [long, size / 10],
        [size / 10, size],
      ]) {
        // A live page would read again after every batch.
        await page.goto("about:blank");
        await saveSessions(user, prose, from, to);
        await page.goto(await signInLink(user, "/thinking"));
        stages.push(await timeViews(page, viewsOf(prose, { id, long, size: to })));
      }
      const [few, all] = stages;
      printTable(
        [...all].map(([view, times]) => ({
          view,
          [`median ms at ${size / 10}`]: median(few.get(view)),
          [`at ${size}`]: median(times),
          ratio: median(times) / median(few.get(view)),
          "slowest ms": Math.max(...times),
        })),
      );
    } finally {
      await Promise.all([browser.close(), shoal.stop()]);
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
      const isOld = from <= 10_000 && start < from + 5 * TURNS;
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
  const search = (view: string, n: number): [string, string] => [
    `${view}?q=${encodeURIComponent(prose.question(n))}`,
    `.item:has(mark):has-text("${prose.marker(n)}")`,
  ];
  return {
    Start: () => ["/", ".tile:has-text('000 messages')"],
    "Memory, with its calendar": () => ["/memory", ".days a"],
    "Memory of one repository": (round) => [`/memory?repo=${repoOf(round)}`, ".days a"],
    "A search of everything": (round) => search("/search", size - 1 - round),
    "A search of memory": (round) => search("/memory", size - 1 - ROUNDS - round),
    "An unfinished word": (round) => [`/search?q=${prose.marker(deep(round)).slice(0, -1)}`, "mark"],
    "The long conversation, at a hit": (round) => [
      `/memory?id=${id}&at=${deep(round)}`,
      `[aria-current]:has-text("${prose.marker(deep(round))}")`,
    ],
    Notes: () => ["/notes", ".item"],
    "Notes to review": () => ["/notes?tab=review", ".panel"],
    Repositories: () => ["/repos", ".item"],
    "A busy repository": (round) => [`/repos?id=${repoOf(round)}`, ".item"],
    "An old, small repository": () => [`/repos?id=${OLD_REPO}`, ".item"],
    "A file's history": (round) => [`/repos?id=${repoOf(round)}&path=src/part${20 + round}.ts`, ".changes"],
    "The event feed": () => ["/system?tab=events", ".event"],
  };
}

async function timeViews(page: Page, views: Views) {
  const times = new Map<string, number[]>();
  for (const [view, plan] of Object.entries(views)) {
    times.set(view, []);
    for (let round = 0; round < ROUNDS; round++) {
      const [path, shows] = plan(round);
      await visit(page, "/thinking");
      const seconds = await secondsOf(async () => {
        await visit(page, path);
        await page.locator(shows).first().waitFor();
      });
      times.get(view).push(seconds * 1000);
    }
  }
  return times;
}
