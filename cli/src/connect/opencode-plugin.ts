import type { HookEvent } from "./names.ts";

/**
 * OpenCode has no command hooks. This plugin runs ours for it, with input in Claude Code's shape.
 * An event that is not in `commands` is left out.
 */
export function openCodePlugin(commands: Partial<Record<HookEvent, string[]>>): string {
  return `// Written by shoal connect, which also replaces and removes it.
import { execFile } from "node:child_process";

const commands = ${JSON.stringify(commands, null, 2)};

export const Shoal = async ({ directory, client }) => {
  const [started, compacted, broken] = [new Set(), new Set(), new Set()];
  /** The agent and model of each session's last prompt. */
  const settings = new Map();

  /** Resolves to the text for the model, or to nothing. */
  const hook = (event, session_id, fields) =>
    new Promise((resolve) => {
      const [program, ...args] = commands[event] ?? [];
      if (!program) return resolve();
      const child = execFile(program, args, { timeout: 15000 }, (_error, stdout) => resolve(stdout));
      child.stdin.on("error", () => {}).end(JSON.stringify({ session_id, cwd: directory, ...fields }));
    })
      .then((reply) => JSON.parse(reply).hookSpecificOutput.additionalContext)
      .catch(() => {});

  return {
    async "chat.message"({ sessionID }, { message, parts }) {
      const context = started.has(sessionID) ? undefined : await hook("start", sessionID);
      started.add(sessionID);
      broken.delete(sessionID);
      settings.set(sessionID, { agent: message.agent, model: message.model });
      compacted.delete(sessionID);
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const hint = await hook("prompt", sessionID, { prompt: typed.map((part) => part.text).join("\\n") });
      const text = [context, hint].filter(Boolean).join("\\n");
      // Parts are kept in the order of their ids.
      const id = \`\${parts.at(-1)?.id}shoal\`;
      if (text && parts.length > 0)
        parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text });
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (tool === "shoal_zoea_join") await hook("tool", sessionID, { tool_name: tool, tool_response: result });
      if (typeof result?.output !== "string") return;
      const failed = tool === "bash" && result.metadata?.exit;
      const texts = [];
      if (compacted.delete(sessionID) || failed)
        texts.push(await hook("tool", sessionID, failed && { tool_input: args, error: result.output }));
      if (["edit", "multiedit", "write", "apply_patch"].includes(tool)) texts.push(await hook("edit", sessionID, { tool_name: tool, tool_input: args }));
      result.output = [result.output, ...texts.filter(Boolean)].join("\\n");
    },

    async "experimental.session.compacting"({ sessionID }) {
      compacted.add(sessionID);
      await hook("compact", sessionID);
    },

    async event({ event: { type, properties } }) {
      const id = properties?.sessionID;
      // The user's Escape is such an error, and must not be answered with another turn.
      if (type === "session.error") broken.add(id);
      if (type !== "session.idle") return;
      const text = await hook("stop", id, { hook_event_name: "stop", status: broken.delete(id) ? "error" : "completed" });
      if (!text) return;
      // The mail itself comes with this prompt's hook, so none is lost if OpenCode exits first.
      const body = { ...settings.get(id), parts: [{ type: "text", text, synthetic: true }] };
      await client.session.promptAsync({ path: { id }, body }).catch(() => {});
    },
  };
};
`;
}
