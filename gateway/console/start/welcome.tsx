import type { VNode } from "preact";
import { CopyLine } from "../ui/actions.tsx";
import { Panel } from "../ui/parts.tsx";

export function Welcome(): VNode {
  return (
    <div class="halves">
      <Panel title="1. Connect a client">
        <div class="padded stack">
          <p>Give each AI client its own token. What one saves, the others can find.</p>
          <CopyLine text="shoal setup" />
          <p class="quiet">
            <code>shoal connect --help</code> connects one at a time. Any MCP client can use{" "}
            <code>{location.origin}/mcp</code> with a <a href="/system?tab=tokens">token</a>.
          </p>
        </div>
      </Panel>
      <Panel title="2. Import your history">
        <div class="padded stack">
          <p>Bring in the sessions of the coding agents on this machine.</p>
          <CopyLine text="shoal import --local" />
          <p class="quiet">
            Drop an export on this page, or <a href="/import">choose a file</a>.
          </p>
        </div>
      </Panel>
    </div>
  );
}
