// Which of a mysis's tools wait for approval. A hold that missed its tool would let the calls run unasked.
import { resembles } from "@shoal/config/misspelling";
import { failure } from "@shoal/contracts";
import picomatch from "picomatch";
import type { SwarmContext } from "../context.ts";
import { type Grantee, TokenSigner } from "./tokens.ts";

const LISTING_TIMEOUT_MS = 20_000;

/** The tools that a name or glob matches. If there are none, those that it may have been meant for. */
export function heldBy(pattern: string, tools: readonly string[]): string[] {
  const matching = (globs: string[]): string[] => {
    const matches = picomatch(globs);
    return tools.filter((tool) => matches(tool));
  };
  const named = matching([pattern]);
  if (named.length > 0) return named;
  // Claude Code writes `mcp__files__write_file`, and a token's list `files/*`.
  const plain = pattern.replace(/^mcp__(shoal__)?(?=.)/, "").replace(/__|\//, "_");
  const withOrWithoutPrefix = matching([plain, `*_${plain}`, `${plain}_*`]);
  // A short glob, such as `gh_*`, resembles the start of too many names.
  if (withOrWithoutPrefix.length > 0 || pattern.includes("*")) return withOrWithoutPrefix;
  return tools.filter((tool) => resembles(plain, tool));
}

/** Only the gateway knows the tools of a mounted server, so it is asked as the mysis would ask it. */
export async function requireHeldToolsExist(
  context: SwarmContext,
  space: string,
  mysis: Grantee,
  patterns: readonly string[] = [],
): Promise<void> {
  if (patterns.length === 0) return;
  const { ToolSession } = await import("./session.ts");
  const tokens = new TokenSigner(context);
  const session = new ToolSession(context, mysis.settings.grant, () => tokens.for(space, mysis));
  const names = (await session.tools(AbortSignal.timeout(LISTING_TIMEOUT_MS))).map(({ name }) => name);
  const idle = patterns.find((pattern) => heldBy(pattern, names).length === 0);
  if (idle === undefined) return;
  throw failure(
    "invalid",
    "invalid_input",
    `held_tools: ${idle} names none of this mysis's tools. Check its toolsets, and that shoal upstream list shows the tool.`,
  );
}
