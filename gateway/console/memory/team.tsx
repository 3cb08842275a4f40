import { OWNER_PERSON, personOf } from "@shoal/contracts/caller";
import type { Visibility } from "@shoal/contracts/memory/events";
import type { OutputOf } from "@shoal/contracts/registry";
import { createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";
import { useMe } from "../data/session.ts";
import { useRead } from "../data/use-load.ts";
import type { Parent } from "../ui/parts.tsx";

type Team = OutputOf<"memory_shared_repos">;

/** Both are absent on the owner's private things. */
export interface Attributed {
  author?: string;
  visibility?: Visibility;
}

const TeamContext = createContext<Team | undefined>(undefined);

export function TeamProvider({ children }: Parent): VNode {
  const { data } = useRead("memory", "memory_shared_repos", {});
  return <TeamContext.Provider value={data?.in_team && data}>{children}</TeamContext.Provider>;
}

/** Nothing for someone who works alone, who is never shown anything about sharing. */
export function useTeam(): Team | undefined {
  return useContext(TeamContext);
}

export function useIsMine({ author = OWNER_PERSON }: Attributed): boolean {
  return author === personOf(useMe());
}

/** Shows its children only to the thing's author, or to whom the service lets change another's. */
export function MayChange({ thing, children }: Parent & { thing: Attributed }): VNode {
  const team = useTeam();
  return <>{(useIsMine(thing) || team?.may_change_others) && children}</>;
}
