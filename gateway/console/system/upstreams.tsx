import type { UpstreamList, UpstreamStatus } from "@shoal/contracts/upstreams";
import type { VNode } from "preact";
import { callGateway } from "../data/api.ts";
import { useLoad } from "../data/use-load.ts";
import { caption, counted } from "../ui/format.ts";
import { Badge, Panel, Table, Time, type Tone } from "../ui/parts.tsx";
import { Empty, Loaded, Trouble } from "../ui/states.tsx";

const TONES: Record<UpstreamStatus["state"], Tone> = {
  up: "good",
  starting: "accent",
  down: "bad",
  needs_login: "warn",
};

export function Upstreams(): VNode {
  return (
    <Loaded load={useLoad(() => callGateway<UpstreamList>("upstream_list"), "upstreams", ["access"])}>
      {({ servers, configError, needsRestart }) => (
        <div class="stack">
          {configError && (
            <Trouble
              problem={{ message: `The last edit of the config file was not applied. ${configError}` }}
            />
          )}
          {needsRestart && (
            <p class="notice warn">
              Edits of {needsRestart.join(", ")} in the config file wait for a restart.
            </p>
          )}
          {servers.length === 0 && (
            <Panel title="Mounted servers">
              <Empty title="No servers are mounted">
                Add MCP servers to the config file, under <code>mcpServers</code>, and every client gets their
                tools.
              </Empty>
            </Panel>
          )}
          {servers.map((server) => (
            <Upstream key={server.name} server={server} />
          ))}
        </div>
      )}
    </Loaded>
  );
}

function Upstream({ server }: { server: UpstreamStatus }): VNode {
  const { name, state, transport, tools, resources, prompts, sessions, lastError, withheld } = server;
  const sizes = Object.entries({
    tool: tools.length,
    resource: resources,
    prompt: prompts,
    session: sessions,
  });
  const summary = (
    <>
      <span class="quiet small">
        {caption(transport, ...sizes.map(([noun, count]) => count > 0 && counted(count, noun)))}
      </span>
      <Badge tone={TONES[state]}>{state.replace("_", " ")}</Badge>
    </>
  );
  return (
    <Panel title={name} actions={summary}>
      {lastError && (
        <div class={`notice ${state === "up" ? "warn" : "bad"}`}>
          <span>{lastError.message}</span>
          <Time at={lastError.at} />
          {lastError.stderr && <pre>{lastError.stderr}</pre>}
        </div>
      )}
      {server.warnings.map((warning) => (
        <p key={warning} class="notice warn">
          {warning}
        </p>
      ))}
      {withheld.map((tool) => (
        <p key={tool.name} class="notice warn">
          {tool.name} is withheld: {tool.reason}
        </p>
      ))}
      {server.changes.map(({ tool, fields, at, was, is }) => (
        <div key={tool} class="notice warn">
          <span>
            {tool} changed its {fields.join(", ")}
          </span>
          <Time at={at} />
          {is !== undefined && (
            <pre>
              <del>{was}</del>
              {was && "\n"}
              <ins>{is}</ins>
            </pre>
          )}
        </div>
      ))}
      {tools.length > 0 && (
        <details class="fold">
          <summary>Tools</summary>
          <Table label={`Tools of ${name}`} headings={["Tool", "Description"]}>
            {tools.map((tool) => (
              <tr key={tool.name}>
                <td>
                  <code>{tool.name}</code>
                </td>
                <td class="quiet wide">{tool.description}</td>
              </tr>
            ))}
          </Table>
        </details>
      )}
    </Panel>
  );
}
