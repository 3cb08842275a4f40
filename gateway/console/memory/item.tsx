import type { VNode } from "preact";
import { call } from "../data/api.ts";
import { placeIn, useParams } from "../data/params.ts";
import { useLoad } from "../data/use-load.ts";
import { Note } from "../notes/note.tsx";
import { Session } from "../sessions/session.tsx";
import { readWindow } from "../sessions/window.ts";
import { Page } from "../ui/parts.tsx";
import { Loaded } from "../ui/states.tsx";

/** A conversation or a note. An id does not tell which. */
export function Item({ id }: { id: string }): VNode {
  const { params } = useParams();
  const wanted = { id, from: placeIn(params.from), hit: placeIn(params.at), step: placeIn(params.step) };
  const load = useLoad((signal) => readWindow(call, wanted, signal), wanted, ["memory"]);
  if (load.data?.memory.kind === "note") return <Note note={load.data.memory} />;
  if (load.data) return <Session load={load} window={load.data} />;
  return (
    <Page title="Memory" back={{ href: "/memory", label: "Memory" }}>
      <Loaded load={load}>{() => null}</Loaded>
    </Page>
  );
}
