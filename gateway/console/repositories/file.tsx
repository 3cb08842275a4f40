import type { ListRow } from "@shoal/contracts/memory/replies";
import type { VNode } from "preact";
import { useLocation } from "preact-iso/router";
import { useParams } from "../data/params.ts";
import { useRead } from "../data/use-load.ts";
import { fileHref, pathEnd, repoHref, sessionHref } from "../memory/links.ts";
import { titleOf } from "../memory/rows.tsx";
import { SharingBadge } from "../memory/sharing.tsx";
import { Moment } from "../sessions/moment.tsx";
import { Hash } from "../sessions/steps.tsx";
import { submitting } from "../ui/actions.tsx";
import { caption } from "../ui/format.ts";
import { CursorPager } from "../ui/navigation.tsx";
import { Badge, Page, Panel, Time } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";

export function FileFinder({ repo }: { repo?: string }): VNode {
  const { route } = useLocation();
  return (
    <form class="file-finder" onSubmit={submitting(({ path = "" }) => route(fileHref(path.trim(), repo)))}>
      <input name="path" aria-label="A file's path" placeholder="A file's name or path" required />
      <button type="submit">Show its history</button>
    </form>
  );
}

export function FileHistory({ path, repo }: { path: string; repo?: string }): VNode {
  const { cursor } = useParams().params;
  const back = repo
    ? { href: repoHref(repo), label: pathEnd(repo) }
    : { href: "/repos", label: "Repositories" };
  const none = (
    <Empty title="No saved session changed this file">Give its path, or the end of its path.</Empty>
  );
  return (
    <Page
      title={path.split(/[/\\]/).at(-1) || path}
      subtitle={
        <>
          <code>{path}</code> in {repo ? <a href={back.href}>{back.label}</a> : "any repository"}
        </>
      }
      back={back}
    >
      <Panel title="The sessions that changed it">
        <Loaded load={useRead("memory", "memory_list", { file: path, repo, any_project: true, cursor })}>
          {(page) => (
            <>
              <List items={page.results} empty={none}>
                {(row) => <Changes key={row.id} row={row} hidesRepo={Boolean(repo)} />}
              </List>
              <CursorPager cursor={page.cursor} />
            </>
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}

function Changes({ row, hidesRepo }: { row: ListRow; hidesRepo: boolean }): VNode {
  const { id, repo, changes = [], next_commit } = row;
  const isCommitListed = changes.some(({ kind, ref }) => kind === "commit" && ref === next_commit);
  return (
    <li class="item">
      <a href={sessionHref(id)}>
        <strong>{titleOf(row)}</strong>
      </a>
      <Time at={row.last_timestamp ?? row.timestamp} />
      <span class="meta">
        <span class="caption one-line">
          {caption(row.source, !hidesRepo && repo && pathEnd(repo), row.branch)}
        </span>
        {next_commit && !isCommitListed && (
          <span>
            then committed <Hash hash={next_commit} />
          </span>
        )}
        <SharingBadge thing={row} />
      </span>
      <ul class="changes">
        {changes.map(({ index, kind, text, timestamp, ref }) => (
          <li key={index}>
            <a href={sessionHref(id, { step: index })}>
              <Badge tone={kind === "commit" ? "good" : undefined}>{kind}</Badge>
              {kind === "commit" && <Hash hash={ref} />}
              <span class="one-line" title={text}>
                {kind === "edit" ? pathEnd(text) : text}
              </span>
              {timestamp && <Moment at={timestamp} />}
            </a>
          </li>
        ))}
      </ul>
    </li>
  );
}
