import { clip } from "@shoal/contracts/text";
import markdownIt, { type Token } from "markdown-it";
import { type ComponentChild, type ComponentChildren, h, type VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { figure } from "./format.ts";
import { matcher } from "./highlight.ts";

const EXCERPT_CHARS = 1000;
const FOLD_CHARS = 10_000;
/** The parser lets emphasis nest without end, and rendering recurses. */
const MAX_DEPTH = 100;

const OUTSIDE_URL = /^(https?:\/\/|mailto:)/i;
const ANY_URL = /^([a-z][a-z\d+.-]*:|\/\/)/i;
const WIKI_LINK = /!?\[\[([^[\]\n]+)\]\]/y;

/** Gives the console's URL of the record that a note's link names, if there is one. */
export type Resolve = (target: string) => string | undefined;

// Any other link stays the text that it was: no `javascript:`, and no path into the console itself.
const parser = parserFor((url) => OUTSIDE_URL.test(url));
// Chat is full of unfenced code, from which these rules would take backslashes, entities, whole lines and indentation.
parser.disable(["escape", "entity", "reference", "newline"]);
/** A note also links to other notes, by a path or as `[[Target#Heading|label]]`. */
const noteParser = parserFor((url) => OUTSIDE_URL.test(url) || !ANY_URL.test(url));
noteParser.inline.ruler.before("link", "wiki_link", (state, silent) => {
  WIKI_LINK.lastIndex = state.pos;
  const match = WIKI_LINK.exec(state.src);
  if (!match || WIKI_LINK.lastIndex > state.posMax) return false;
  if (!silent) state.push("wiki_link", "", 0).content = match[1] ?? "";
  state.pos += match[0].length;
  return true;
});

function parserFor(isLink: (url: string) => boolean): ReturnType<typeof markdownIt> {
  const made = markdownIt({ html: false, linkify: true, breaks: true });
  made.linkify.set({ fuzzyLink: false });
  made.validateLink = isLink;
  made.core.ruler.push("code_is_no_emphasis", ({ tokens }) => {
    for (const { children } of tokens) keepCodeMarks(children ?? []);
  });
  return made;
}

/** The marks in `__init__.py`, in a glob and in `a*b*c` are part of the text. */
function keepCodeMarks(tokens: Token[]): void {
  const open: boolean[] = [];
  let before = "";
  for (const token of tokens) {
    if (token.tag === "em" || token.tag === "strong") {
      if (token.nesting === 1) open.push(token.markup.startsWith("_") || /[\w/.]\**$/.test(before));
      const isCode = token.nesting === 1 ? open.at(-1) : open.pop();
      if (isCode) Object.assign(token, { type: "text", tag: "", nesting: 0, content: token.markup });
    }
    if (token.type !== "text") before = "";
    else if (token.content) before = token.content;
  }
}

function wordsOf(text: string): string {
  const inToken = ({ children, content, type }: Token): string =>
    children ? children.map(inToken).join("") : type.endsWith("break") ? " " : content;
  return parser.parse(text, {}).map(inToken).join(" ").trim();
}

/** Whether a word of the query is in a part that Markdown does not show, such as a link's address. */
export function hidesMatch(text: string, query = ""): boolean {
  const find = matcher(query);
  return find(text).length > find(wordsOf(text)).length;
}

type Mark = (text: string) => ComponentChildren;

function marker(query = ""): Mark {
  const find = matcher(query);
  return (text) => {
    let done = 0;
    const parts = find(text).flatMap(([start, end]) => {
      const before = text.slice(done, start);
      done = end;
      return [before, <mark key={start}>{text.slice(start, end)}</mark>];
    });
    return [...parts, text.slice(done)];
  };
}

/** Plain text, with the words of a query marked. */
export function Marked({ text, query }: { text: string; query?: string }): VNode {
  return <>{marker(query)(text)}</>;
}

/** A piece of Markdown as one run of words, for a row of a list. */
export function Excerpt({
  text,
  query,
  oneLine,
}: {
  text: string;
  query?: string;
  oneLine?: boolean;
}): VNode {
  const words = wordsOf(clip(text, EXCERPT_CHARS));
  return (
    <span class={oneLine ? "excerpt one-line" : "excerpt"} dir="auto">
      <Marked text={words || clip(text, EXCERPT_CHARS)} query={query} />
    </span>
  );
}

interface MarkdownProps {
  text: string;
  query?: string;
  whole?: boolean;
  /** Makes the text a note, whose links to other notes are live. */
  resolve?: Resolve;
}

interface Rendering {
  mark: Mark;
  resolve?: Resolve;
}

/** Stored text as Markdown. It is built as elements from the parser's tokens, and is never markup. */
export function Markdown({ text, query, whole, resolve }: MarkdownProps): VNode {
  const [unfolded, setUnfolded] = useState(false);
  const shown = whole || unfolded ? text : clip(text, FOLD_CHARS);
  const content = useMemo(
    () => elementsOf((resolve ? noteParser : parser).parse(shown, {}), { mark: marker(query), resolve }),
    [shown, query, resolve],
  );
  return (
    <div class="prose" dir="auto">
      {content}
      {shown !== text && (
        <button type="button" onClick={() => setUnfolded(true)}>
          Show all {figure(text.length)} characters
        </button>
      )}
    </div>
  );
}

function elementsOf(tokens: readonly Token[], rendering: Rendering): ComponentChild[] {
  const outer: { opener: Token; siblings: ComponentChild[] }[] = [];
  let children: ComponentChild[] = [];
  for (const token of tokens) {
    if (token.nesting === 0) children.push(leaf(token, rendering));
    else if (token.nesting === 1) {
      outer.push({ opener: token, siblings: children });
      if (outer.length <= MAX_DEPTH) children = [];
    } else {
      const { opener, siblings } = outer.pop() as (typeof outer)[number];
      if (siblings !== children) siblings.push(container(opener, children, rendering));
      children = siblings;
    }
  }
  return children;
}

function container(token: Token, children: ComponentChild[], rendering: Rendering): ComponentChild {
  if (token.hidden) return children;
  if (token.tag === "a") return link(token.attrGet("href"), children, rendering);
  // The page has the first two levels of headings.
  if (/^h\d$/.test(token.tag)) return h(token.tag <= "h2" ? "h3" : "h4", null, children);
  // The blank corner of a table heads nothing.
  if (token.tag === "th" && children.flat().length === 0) return <td />;
  if (token.tag === "ol") return <ol start={Number(token.attrGet("start") ?? 1)}>{children}</ol>;
  return h(token.tag, token.tag === "table" ? { tabIndex: 0 } : null, children);
}

function leaf(token: Token, rendering: Rendering): ComponentChild {
  const { mark } = rendering;
  switch (token.type) {
    case "inline":
      return elementsOf(token.children ?? [], rendering);
    case "wiki_link": {
      const [target = "", label = target] = token.content.split(/\\?\|(.*)/);
      return noteLink(target, mark(label), rendering);
    }
    case "code_inline":
      return <code>{mark(token.content)}</code>;
    case "fence":
    case "code_block":
      return <pre>{mark(token.content)}</pre>;
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    case "image":
      // Loading it would tell its host that this text was read.
      return link(token.attrGet("src"), `[image${token.content && `: ${token.content}`}]`, rendering);
    default:
      return mark(token.content);
  }
}

function noteLink(target: string, children: ComponentChildren, { resolve }: Rendering): ComponentChild {
  const url = resolve?.(target.replace(/#.*/, "").trim());
  if (url) return <a href={url}>{children}</a>;
  return (
    <span class="unlinked" title={`No record is known for ${target}`}>
      {children}
    </span>
  );
}

function link(
  url: string | number | null,
  children: ComponentChildren,
  rendering: Rendering,
): ComponentChild {
  if (!url) return children;
  if (!OUTSIDE_URL.test(String(url)))
    return noteLink(`./${parser.normalizeLinkText(String(url))}`, children, rendering);
  return (
    <a href={String(url)} title={String(url)} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}
