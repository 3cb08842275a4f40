import type { Visibility } from "@shoal/contracts/memory/events";
import type { VNode } from "preact";
import { useParams } from "../data/params.ts";
import { ActionButton, DialogButton } from "../ui/actions.tsx";
import { ParamSelect } from "../ui/fields.tsx";
import { Badge } from "../ui/parts.tsx";
import { type Attributed, useIsMine, useTeam } from "./team.tsx";

type Whose = { mine?: true; visibility?: Visibility };

const WHOSE: Partial<Record<string, Whose>> = {
  mine: { mine: true },
  private: { visibility: "private" },
  shared: { visibility: "shared" },
};

/** Who can see a thing, and whose it is if it is another's. */
export function SharingBadge({ thing }: { thing: Attributed }): VNode | null {
  const [team, isMine] = [useTeam(), useIsMine(thing)];
  if (thing.visibility !== "shared") return team ? <VisibilityBadge isShared={false} /> : null;
  return <VisibilityBadge isShared by={isMine ? undefined : thing.author} />;
}

export function VisibilityBadge({ isShared, by }: { isShared: boolean; by?: string }): VNode {
  return isShared ? (
    <Badge tone="good">{by ? `shared by ${by}` : "shared"}</Badge>
  ) : (
    <span class="badge private">private</span>
  );
}

export function ShareButton({
  thing,
  name,
}: {
  thing: Attributed & { id: string };
  name: string;
}): VNode | null {
  const { id, visibility } = thing;
  const team = useTeam();
  if (!useIsMine(thing)) return null;
  if (visibility === "shared")
    return (
      <ActionButton
        label="Make private"
        operation="memory_share"
        act={(send) => send({ id, visibility: "private" })}
      />
    );
  if (!team) return null;
  return (
    <DialogButton
      label="Share"
      operation="memory_share"
      title={`Share “${name}”?`}
      act={(send) => send({ id })}
    >
      <p>
        Everybody in this space can then read all of it, with its history and whatever is added to it later.
      </p>
    </DialogButton>
  );
}

export function WhoseSelect(): VNode | null {
  if (!useTeam()) return null;
  const options: [string, string][] = [
    ["", "Anyone's"],
    ["mine", "Mine"],
    ["private", "Private"],
    ["shared", "Shared"],
  ];
  return <ParamSelect label="Whose" name="whose" options={options} />;
}

/** The filters that `WhoseSelect` has chosen. */
export function useWhose(): Whose {
  return { ...WHOSE[useParams().params.whose ?? ""] };
}
