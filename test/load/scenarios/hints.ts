import assert from "node:assert";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { configSchema } from "@shoal/config/schema";
import { MAX_HINT_CHARS } from "@shoal/contracts/memory/briefing";
import { list } from "@shoal/importers/files/walk";
import { Report } from "@shoal/importers/report";
import { Importer } from "../../../cli/src/import/importer.ts";
import { KnownRepositories } from "../../../cli/src/import/repositories.ts";
import { rulesOf } from "../../../cli/src/import/rules.ts";
import { launch } from "../../support/launch.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { newUser } from "../../support/user.ts";
import { median } from "../harness/measure.ts";
import { printTable, type Scenario } from "../harness/scenario.ts";
import { transcriptsOf } from "../harness/transcripts.ts";

/** The sessions ran in many checkouts that are not on this machine, and are taken to be of one repository. */
const repo = "example.test/replayed";
const ERROR = /error|fail|fatal|panic|conflict|undefined|not found|cannot|could not/i;
/** Lines that are printed whatever the error is, and logs of tests that pass. */
const SAYS_NOTHING = /^FAIL\s|task failed$|^(=== RUN|--- PASS|hint:|Error Trace:)|\b(INFO|WARN|Warning:)/;

async function sessionsIn(folder: string) {
  const items = [];
  const destination = {
    conversation: async (item) => void items.push(item),
    async records() {},
    async flush() {},
  };
  const rules = rulesOf(configSchema.parse({}).import);
  await new Importer({ rules, repositories: new KnownRepositories(), report: new Report(), destination }).run(
    [list(folder)],
  );
  return items.map(({ repo_aliases: _, repo_root_commit: __, ...item }) => ({ ...item, repo }));
}

/** The error lines of an output, without their numbers and folders. It shares no code with what it judges. */
function errorsIn(output = ""): string[] {
  return output
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => ERROR.test(line) && !SAYS_NOTHING.test(line))
    .map((line) =>
      line
        .replace(/\S*\//g, "")
        .replace(/\b[\da-f]{7,}\b|\d+/g, "0")
        .replace(/\s+/g, " "),
    )
    .filter((line) => line.length >= 24);
}

/** Each prompt and failed command at its time, and each session's end, at which it is stored. */
function eventsOf(session) {
  const timeOf = ({ timestamp = session.timestamp }) => Date.parse(timestamp);
  const { messages, steps = [] } = session;
  const prompts = messages.filter(
    ({ role, kind }) => role === "user" && kind !== "correction" && kind !== "answer",
  );
  const failures = steps.filter(({ kind, outcome }) => kind === "command" && outcome === "failed");
  const end = [...messages, ...steps].reduce((latest, each) => Math.max(latest, timeOf(each)), 0);
  return [
    ...prompts.map((message) => ({ session, time: timeOf(message), cue: { prompt: message.text } })),
    ...failures.map((step) => ({
      session,
      time: timeOf(step),
      cue: { command: step.text, output: step.output ?? "" },
    })),
    { session, time: end + 1, cue: undefined },
  ];
}

function questionsIn(folder: string) {
  const file = join(folder, "questions.json");
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).questions : [];
}

function figuresOf(cues: string, outcomes: { text: string; ms: number; isRight?: boolean }[]) {
  const lengths = outcomes.flatMap(({ text }) => text.length || []);
  return {
    cues,
    count: String(outcomes.length),
    spoke: lengths.length,
    share: lengths.length / outcomes.length,
    "from the right session": outcomes.filter(({ isRight }) => isRight).length || "",
    "median chars": lengths.length > 0 ? String(median(lengths)) : "",
    "p50 ms": median(outcomes.map(({ ms }) => ms)),
  };
}

export default {
  about:
    "How often `memory_hint` speaks, as the sessions in DIR are replayed in time order. An error was met before if a session that had ended printed one of its error lines; it counts once in a session. The questions of a `questions.json` are asked at the end. A second argument names a file for all that was said.",
  needs: "DIR",
  async run({ args: [given, transcript], mode }) {
    const scratch = scratchFolder();
    const here = process.env.INIT_CWD ?? ".";
    const sessions = await sessionsIn(transcriptsOf(resolve(here, given), scratch.path)).finally(
      scratch.remove,
    );
    assert(sessions.length > 0, `There is no transcript in ${given}.`);
    const shoal = await launch({ mode });
    const [stored, threads, outcomes] = [new Set<string>(), new Map<string, string>(), []];
    const live = new Map(sessions.map((each) => [each, { shown: [], met: new Set<string>() }]));
    try {
      const { api } = newUser(shoal.address);
      for (const { session, cue } of sessions.flatMap(eventsOf).sort((a, b) => a.time - b.time)) {
        const { shown, met } = live.get(session);
        if (!cue) {
          const { results } = await api("memory_import", { items: [session] });
          assert.notEqual(results[0].outcome, "skipped", results[0].message);
          threads.set(results[0].id, session.metadata?.upstream_thread_id);
          for (const line of met) stored.add(line);
          continue;
        }
        const start = performance.now();
        const { text, ids } = await api("memory_hint", {
          repo,
          session: session.metadata?.upstream_thread_id,
          shown,
          ...cue,
        });
        const ms = performance.now() - start;
        assert(text.length <= MAX_HINT_CHARS && !ids.some((id) => shown.includes(id)));
        shown.push(...ids);
        const errors = errorsIn(cue.output);
        const known = errors.filter((line) => stored.has(line));
        const errorKind =
          known.length === 0
            ? "other errors"
            : known.some((line) => met.has(line))
              ? "errors met before, again in the session"
              : "errors met before";
        outcomes.push({ kind: "prompt" in cue ? "prompts" : errorKind, cue, known, text, ms });
        for (const line of errors) met.add(line);
      }
      // Each has an answer in the sessions, so these show how much a strict threshold keeps back.
      for (const { kind, query, sessions: holders } of questionsIn(resolve(here, given))) {
        const cue = kind === "error" ? { output: query } : { prompt: query };
        const start = performance.now();
        const { text, ids } = await api("memory_hint", { repo, ...cue });
        const isRight = ids.some((id) => holders.includes(threads.get(id.split(" ")[0])));
        outcomes.push({ kind: `questions: ${kind}`, cue, text, isRight, ms: performance.now() - start });
      }
    } finally {
      await shoal.stop();
    }
    const kinds = [...new Set(outcomes.map(({ kind }) => kind))].sort();
    printTable(
      kinds.map((kind) =>
        figuresOf(
          kind,
          outcomes.filter((outcome) => outcome.kind === kind),
        ),
      ),
    );
    if (transcript) writeFileSync(resolve(here, transcript), JSON.stringify(outcomes, null, 1));
  },
} satisfies Scenario;
