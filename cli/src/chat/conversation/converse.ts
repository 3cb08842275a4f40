import type { Arguments } from "../arguments/parse.ts";
import { type Prompt, type Prompts, readPrompts } from "../arguments/prompts.ts";
import { openTranscript } from "../history/open.ts";
import type { ChatChoice, Selection } from "../selection.ts";
import { selectProvider } from "../settings/provider.ts";
import { Display, warn } from "../terminal/display.ts";
import type { Keyboard } from "../terminal/keyboard.ts";
import { stopSignal } from "../terminal/signals.ts";
import { pipedLines } from "../terminal/stdin.ts";
import { Approvals } from "../tools/approval.ts";
import { isBadUsage, toCount } from "../usage.ts";
import { Chat } from "./chat.ts";
import { runInOrder } from "./foreach.ts";
import { runInteractive, runScripted } from "./inputs.ts";
import { MemoryCopy } from "./memory.ts";
import { openResources, type Resources } from "./resources.ts";

interface ChatOptions {
  args: Arguments;
  selection: Selection;
  prompts: Prompts;
  resources: Resources;
  stop: AbortSignal;
}

export async function converse(
  args: Arguments,
  selection: Selection,
  keyboard: Keyboard | undefined,
): Promise<void> {
  const provider = selectProvider(selection.settings);
  const prompts = await readPrompts(args, selection.templateOptions.folders);
  const stop = stopSignal();
  const resources = await openResources(args, selection, provider, stop);
  const run = { args, selection, prompts, resources, stop };
  try {
    if (args.has("--foreach")) await runMany(run);
    else for (const choice of selection.chats) await runOne(run, choice, keyboard);
  } catch (error) {
    if (!stop.aborted) throw error;
  } finally {
    await resources.close();
  }
}

async function runOne(run: ChatOptions, choice: ChatChoice, keyboard: Keyboard | undefined): Promise<void> {
  const { args, prompts, stop } = run;
  const chat = newChat(run, choice, keyboard, (text) => process.stdout.write(text));
  const interactive = args.boolean("--interactive") ?? (process.stdout.isTTY && !args.isQuestion);
  if (keyboard && interactive) await runInteractive(chat, prompts.turns, keyboard, stop);
  else {
    if (keyboard) keyboard.onInterrupt = () => process.emit("SIGINT");
    if (process.stdin.isTTY && prompts.turns.length === 0)
      chat.parts.display.note("Nothing to ask. Add --input TEXT, or --interactive to type.");
    await runScripted(chat, givenThenPiped(run, chat), stop);
  }
  await chat.parts.transcript.finish();
}

async function* givenThenPiped({ args, prompts, stop }: ChatOptions, chat: Chat): AsyncGenerator<Prompt> {
  const onSilence = (): void =>
    chat.parts.display.note("Nothing came on stdin. To wait for it, use @- or --interactive.");
  yield* prompts.turns;
  for await (const text of pipedLines(args.boolean("--interactive") ?? false, stop, onSilence))
    yield [{ text, literal: true }];
}

/** One chat's failure does not stop the others. */
async function runMany(run: ChatOptions): Promise<void> {
  const { args, selection, prompts, stop } = run;
  const jobs = selection.chats.map((choice) => async (write: (text: string) => void) => {
    if (stop.aborted) return;
    try {
      await runScripted(newChat(run, choice, undefined, write), prompts.turns, stop);
    } catch (error) {
      if (stop.aborted) return;
      const values = choice.templates.variables.slice(-args.uses("--foreach").length);
      warn(`${values.map((pair) => pair.join("=")).join(", ")}: ${(error as Error).message}`);
      process.exitCode = isBadUsage(error) ? 2 : 1;
    }
  });
  await runInOrder(jobs, toCount(args.word("--threads") ?? 4, "--threads"));
}

function newChat(
  { args, selection, prompts, resources: { provider, tools, shoal } }: ChatOptions,
  choice: ChatChoice,
  keyboard: Keyboard | undefined,
  write: (text: string) => void,
): Chat {
  const { values } = selection.settings;
  const quiet = args.has("--quiet") || args.isQuestion;
  const json = args.has("--json");
  return new Chat({
    provider,
    values,
    tools,
    templates: choice.templates,
    approvals: new Approvals(values["App.AutoApprove"], values["App.AutoDeny"], keyboard),
    transcript: openTranscript(choice, prompts, args.has("--system-prompt", "--add-system-prompt")),
    display: new Display({ quiet, json, labels: process.stdout.isTTY && !quiet && !json, write }),
    memory: shoal && new MemoryCopy(shoal, provider.settings.model),
  });
}
