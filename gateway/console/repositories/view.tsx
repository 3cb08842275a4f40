import type { VNode } from "preact";
import { useParams } from "../data/params.ts";
import { useRead } from "../data/use-load.ts";
import { pathEnd, repoHref } from "../memory/links.ts";
import { caption, counted } from "../ui/format.ts";
import { Page, Panel } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";
import { FileFinder, FileHistory } from "./file.tsx";
import { Repository } from "./repository.tsx";

export function RepositoriesView(): VNode {
  const { id, path } = useParams().params;
  if (path) return <FileHistory path={path} repo={id} />;
  return id ? <Repository repo={id} /> : <Repositories />;
}

function Repositories(): VNode {
  const none = (
    <Empty title="No repository is known yet">
      They come with your coding sessions. <a href="/import">Import some.</a>
    </Empty>
  );
  return (
    <Page title="Repositories" actions={<FileFinder />}>
      <Panel title="The busiest first">
        <Loaded load={useRead("memory", "memory_stats", {})}>
          {({ repos }) => (
            <List items={repos} empty={none}>
              {({ repo, conversations, notes }) => (
                <li key={repo}>
                  <a class="item" href={repoHref(repo)}>
                    <strong>{pathEnd(repo)}</strong>
                    <span class="meta">
                      {caption(counted(conversations, "session"), notes > 0 && counted(notes, "note"))}
                    </span>
                    <span class="meta">{repo}</span>
                  </a>
                </li>
              )}
            </List>
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
