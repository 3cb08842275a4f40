import type { OperationName, Problem } from "@shoal/contracts";
import { errorResult, textResult } from "../reply.ts";
import type { Tool, ToolResult } from "../surface.ts";
import { type ToolDeclaration, tool } from "../tool.ts";

export const MEMBER_KEY = "From zoea_join";

/** The contract fixes these tools' first block, so word of unread mail goes in a second. */
function withUnread(reply: string | ToolResult, unread: unknown): ToolResult {
  const result = typeof reply === "string" ? textResult(reply) : reply;
  if (!unread) return result;
  const word = JSON.stringify({ unread, hint: "Read your messages with zoea_inbox." });
  return { ...result, content: [...result.content, { type: "text", text: word }] };
}

export function swarmTool<Name extends OperationName>(
  operation: Name,
  { whatFailed, ...declared }: Omit<ToolDeclaration<Name>, "fail"> & { whatFailed: string },
): Tool {
  const { render } = declared;
  return tool(operation, {
    rename: { mysis: "mysis_id" },
    ...declared,
    render:
      render && ((output, args) => withUnread(render(output, args), (output as { unread?: number }).unread)),
    fail: failing(whatFailed),
  });
}

/** A failure is plain text: its cause, after a prefix that says what failed. */
export function failing(prefix: string): Tool["fail"] {
  return (problem) => withUnread(errorResult(causeOf(problem, prefix)), problem.details?.unread);
}

function causeOf({ code, message, details }: Problem, prefix: string): string {
  if (code === "empty_query") return message;
  if (code === "unknown_operation")
    return `invalid arguments: operation must be one of ${[details?.availableOperations].flat().join(", ")}.`;
  if (code !== "invalid_input") return `${prefix}: ${message}`;
  return `invalid arguments: ${message.replace(/\bmysis:/, "mysis_id:")}`;
}
