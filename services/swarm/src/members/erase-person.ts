import { withoutReceipt } from "@shoal/event-store";
import type { HandlersOf } from "@shoal/service";
import { and, eq } from "drizzle-orm";
import type { SwarmContext } from "../context.ts";
import { tasks } from "../tasks/tables.ts";
import { isWrittenBy } from "./clearance.ts";
import { commanderOf } from "./commanders.ts";
import { erase } from "./commands.ts";
import { members } from "./tables.ts";

export function erasePersonHandler({ store, database }: SwarmContext): HandlersOf<"swarm_erase_person"> {
  return {
    async swarm_erase_person({ name, dry_run }, call) {
      const db = database.adHocFor(call);
      async function eraseEach(found: readonly { id: string }[]): Promise<number> {
        if (!dry_run) for (const { id } of found) await store.execute(erase, id, withoutReceipt(call));
        return found.length;
      }

      const theirMembers = and(eq(members.space, call.space), eq(members.person, name));
      const erasedMembers = await eraseEach(
        await db.select({ id: members.id }).from(members).where(theirMembers),
      );
      // Read only now, when no mysis is left to make another.
      const theirCalls = and(
        eq(tasks.space, call.space),
        eq(tasks.gate, "call"),
        isWrittenBy(tasks.scopes, name),
      );
      const erasedCalls = await eraseEach(await db.select({ id: tasks.id }).from(tasks).where(theirCalls));
      await eraseEach([commanderOf(name)]);
      return { count: erasedMembers + erasedCalls };
    },
  };
}
