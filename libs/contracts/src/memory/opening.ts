import { clip } from "../text.ts";
import type { Message } from "./events.ts";

const TITLE_CHARS = 80;
/** A stock greeting in reply is shorter than this. */
const STOCK_REPLY_CHARS = 400;
const MAX_SMALL_TALK_CHARS = 100;

/** The words that people open a conversation with before they say what they want. */
const SMALL_TALK = new Set(
  `hi hello hey heya hiya yo sup howdy greetings good morning afternoon evening day there again all everyone
  claude chatgpt gpt codex gemini copilot assistant bot
  ok okay yes yeah yep no sure thanks thank please pls sorry test testing ping start continue resume go on ahead
  are you u how is it going doing today can could help me i m s need have a an quick question who what do up this
  working work ready here anyone still let lets begin
  hola buenos buenas días tardes bonjour salut hallo guten tag morgen moin servus ciao olá oi hej hoi cześć ahoj
  merhaba привет здравствуйте привіт 你好 您好 在吗 こんにちは 안녕 안녕하세요 مرحبا שלום नमस्ते`.split(/\s+/),
);

type Said = Pick<Message, "role" | "text">;

function isSmallTalk(text: string): boolean {
  if (text.length > MAX_SMALL_TALK_CHARS) return false;
  // A bare slash command, such as /init.
  if (/^\s*\/[\w:-]+\s*$/.test(text)) return true;
  const words = text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  // A lone letter is a choice or a name.
  return words.join("").length !== 1 && words.every((word) => SMALL_TALK.has(word));
}

/** Whether unrelated conversations could well open with these messages, so that sharing them proves nothing. */
export function isTrivial(messages: readonly Said[]): boolean {
  let replyChars = 0;
  return messages.every(({ role, text }) => {
    if (role === "user") return isSmallTalk(text);
    // Every conversation of an app has its system prompt.
    if (role !== "system") replyChars += text.length;
    return role !== "note" && replyChars < STOCK_REPLY_CHARS;
  });
}

/** For a conversation that was given no title: how the person's first real request begins. */
export function titleOf(messages: readonly Said[]): string | undefined {
  const request = messages.find(({ role, text }) => role === "user" && !isSmallTalk(text));
  const line = clip(request?.text ?? "", 10 * TITLE_CHARS)
    .replace(/<\/?[a-z][\w-]*>|```\w*|^\s*#+ /gm, " ")
    .replace(/\s+/g, " ")
    .trim();
  if (line.length <= TITLE_CHARS) return line || undefined;
  return `${clip(line, TITLE_CHARS - 1).replace(/ \S{0,20}$/, "")}…`;
}
