import type { Readiness } from "@shoal/contracts/backup";
import { RESTORE_DAYS } from "@shoal/contracts/memory/limits";
import type { EmbeddingsStatus } from "@shoal/contracts/memory/recall";
import type { ListRow } from "@shoal/contracts/memory/replies";
import type { VNode } from "preact";
import { call } from "../data/api.ts";
import { href } from "../data/params.ts";
import { useReadiness } from "../data/readiness.ts";
import { type Load, useLoad, useRead } from "../data/use-load.ts";
import { DialogButton } from "../ui/actions.tsx";
import { counted, figure } from "../ui/format.ts";
import { Badge, Facts, Panel, Time, type Tone } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";

const MAX_SOURCES = 12;
const EMBEDDING_TONES: Partial<Record<EmbeddingsStatus["state"], Tone>> = {
  indexing: "accent",
  ready: "good",
};

export function Status(): VNode {
  const readiness = useReadiness();
  return (
    <>
      <Problems readiness={readiness} />
      <div class="halves">
        <Capture />
        <div class="stack">
          <Embeddings />
          <Backups readiness={readiness} />
          <Erasures readiness={readiness} />
        </div>
      </div>
    </>
  );
}

type Props = { readiness: Load<Readiness> };

function Problems({ readiness: { data } }: Props): VNode {
  const down = Object.entries(data?.services ?? {}).filter(([, state]) => state !== "up");
  const problems = [...down.map(([service]) => `The ${service} service is down.`), ...(data?.problems ?? [])];
  return (
    <>
      {problems.map((problem) => (
        <p key={problem} class="notice bad" role="alert">
          {problem}
        </p>
      ))}
    </>
  );
}

async function latestOfEachSource(signal: AbortSignal): Promise<ListRow[]> {
  const { sources } = await call("memory_stats", { kind: "conversation" }, { signal });
  const latest = { kind: "conversation", any_project: true, order: "updated", limit: 1 } as const;
  const pages = await Promise.all(
    sources.slice(0, MAX_SOURCES).map(({ source }) => call("memory_list", { ...latest, source }, { signal })),
  );
  return pages.flatMap(({ results }) => results).sort((a, b) => b.updated_at.localeCompare(a.updated_at));
}

function Capture(): VNode {
  const none = (
    <Empty title="Nothing has been captured">
      <code>shoal setup</code> has your clients save each turn.
    </Empty>
  );
  return (
    <Panel title="Capture" actions={<span class="quiet small">The last save from each source</span>}>
      <Loaded load={useLoad(latestOfEachSource, "capture", ["memory"])}>
        {(rows) => (
          <List items={rows} empty={none}>
            {({ id, source, updated_at, title, text }) => (
              <li key={id}>
                <a class="item" href={href("/memory", { id })}>
                  <strong>{source}</strong>
                  <Time at={updated_at} />
                  <span class="excerpt one-line">{title ?? text}</span>
                </a>
              </li>
            )}
          </List>
        )}
      </Loaded>
    </Panel>
  );
}

function Embeddings(): VNode {
  const load = useRead("memory", "memory_embeddings_status", {});
  const state = load.data?.state;
  const actions = state && (
    <>
      <Badge tone={EMBEDDING_TONES[state]}>{state}</Badge>
      <EmbeddingsSwitch enabled={state === "off"} />
    </>
  );
  return (
    <Panel title="Embeddings" actions={actions}>
      <Loaded load={load}>
        {({ ranking, model, download, passages, pending, refused, error, retry_at }) => (
          <>
            {error && <p class="notice warn">{error}</p>}
            <Facts
              facts={[
                ["Search ranks by", ranking],
                ["Model", model],
                [
                  "Downloaded",
                  download && `${Math.floor((100 * download.received) / (download.total || 1))}%`,
                ],
                ["Indexed", passages !== undefined && counted(passages, "passage")],
                ["To do", pending && counted(pending, "text")],
                ["Refused", refused && `${counted(refused, "text")}, which only words find`],
                ["Next try", retry_at && <Time at={retry_at} />],
              ]}
            />
          </>
        )}
      </Loaded>
    </Panel>
  );
}

function EmbeddingsSwitch({ enabled }: { enabled: boolean }): VNode {
  const label = enabled ? "Turn on" : "Turn off";
  return (
    <DialogButton
      label={label}
      operation="memory_embeddings_set"
      title={`${label} search by meaning?`}
      act={(send) => send({ enabled })}
    >
      <p>
        {enabled
          ? "This is for every space. Unless the config names a provider, the server downloads the built-in model, once."
          : "Words alone will rank, in every space."}
      </p>
    </DialogButton>
  );
}

function Backups({ readiness }: Props): VNode {
  return (
    <Panel title="Backups">
      <Loaded load={readiness}>
        {({ backups }) =>
          backups ? (
            <Facts
              facts={[
                [
                  "Newest",
                  backups.newest_at ? <Time at={backups.newest_at} /> : "None yet. One is made each day",
                ],
                ["Kept", backups.kept > 0 && `${figure(backups.kept)}, in the data folder`],
              ]}
            />
          ) : (
            <p class="padded quiet">
              A cluster makes none by itself. Schedule <code>shoal backup FILE</code>, or back up Postgres.
            </p>
          )
        }
      </Loaded>
    </Panel>
  );
}

function Erasures({ readiness }: Props): VNode {
  const forgotten = useRead("memory", "memory_stats", {}).data?.forgotten;
  const waiting = forgotten ? (
    <>
      <a href={href("/memory", { tab: "forgotten" })}>{counted(forgotten, "item")}</a>, erased after{" "}
      {RESTORE_DAYS} days
    </>
  ) : (
    forgotten === 0 && "Nothing"
  );
  return (
    <Panel title="Pending erasures">
      <Loaded load={readiness}>
        {({ pending_scrubs = 0, old_copies = [] }) => (
          <>
            {old_copies.map((name) => (
              <p key={name} class="notice warn">
                Erasure does not reach <code>{name}</code> in the data folder. Delete it once you no longer
                need it.
              </p>
            ))}
            <Facts
              facts={[
                ["Forgotten", waiting],
                [
                  "Erased",
                  pending_scrubs > 0
                    ? `${figure(pending_scrubs)} still to remove from the disk and automatic backups`
                    : "Nothing is left to remove",
                ],
              ]}
            />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
