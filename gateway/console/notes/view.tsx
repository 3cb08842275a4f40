import type { VNode } from "preact";
import { placeIn, useParams } from "../data/params.ts";
import { useRead } from "../data/use-load.ts";
import { Item } from "../memory/item.tsx";
import { useWhose, WhoseSelect } from "../memory/sharing.tsx";
import { RepoSelect } from "../repositories/select.tsx";
import { OffsetPager, Tabs, useTab } from "../ui/navigation.tsx";
import { Page } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";
import { NewNoteButton } from "./editing.tsx";
import { NoteLine } from "./line.tsx";
import { Review } from "./review.tsx";

const PAGE_NOTES = 50;

const TABS = {
  current: { label: "Current" },
  review: { label: "To review" },
  all: { label: "With retired" },
};

export function NotesView(): VNode {
  const { id, repo, whose } = useParams().params;
  const tab = useTab(TABS);
  if (id) return <Item id={id} />;
  return (
    <Page
      title="Notes"
      subtitle="What every client should know. Pinned notes open each session."
      actions={<NewNoteButton repo={repo} look="primary" />}
    >
      <div class="narrowing">
        <Tabs tabs={TABS} keeps={{ repo, whose }} />
        <div class="row">
          <WhoseSelect />
          <RepoSelect />
        </div>
      </div>
      {tab === "review" ? <Review repo={repo} /> : <Notes repo={repo} withRetired={tab === "all"} />}
    </Page>
  );
}

function Notes({ repo, withRetired }: { repo?: string; withRetired: boolean }): VNode {
  const offset = placeIn(useParams().params.offset) ?? 0;
  const page = {
    ...useWhose(),
    repo,
    any_project: true,
    include_retired: withRetired,
    limit: PAGE_NOTES,
    offset,
  };
  const none = <Empty title="No notes yet">Write one here, or tell any client to remember something.</Empty>;
  return (
    <div class="panel">
      <Loaded load={useRead("memory", "memory_notes", page)}>
        {({ notes, more }) => (
          <>
            <List items={notes} empty={none}>
              {(note) => <NoteLine key={note.id} note={note} />}
            </List>
            <OffsetPager offset={offset} size={PAGE_NOTES} next={more && offset + notes.length} />
          </>
        )}
      </Loaded>
    </div>
  );
}
