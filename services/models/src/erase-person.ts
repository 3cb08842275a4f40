import { withoutReceipt } from "@shoal/event-store";
import type { HandlersOf } from "@shoal/service";
import { and, eq, sql } from "drizzle-orm";
import type { Context } from "./context.ts";
import { streamOf } from "./library/authors.ts";
import { libraryCommand } from "./library/commands.ts";
import { eraseEntries } from "./library/decide.ts";
import { eraseSession } from "./thinking/commands.ts";
import { sessions } from "./thinking/tables.ts";

export function erasePersonHandler({ store, database, builtIn }: Context): HandlersOf<"models_erase_person"> {
  return {
    async models_erase_person({ name: author, dry_run }, call) {
      const db = database.adHocFor(call);
      const chains = await db
        .select({ sessionId: sessions.sessionId })
        .from(sessions)
        .where(and(eq(sessions.space, call.space), eq(sessions.author, author)));
      // From the log, which still holds the text of what was retired.
      const entries = await db.execute<{ type: "ModelSaved" | "TagSaved"; name: string }>(sql`
        select distinct type, data ->> 'name' as name from ${store.log.tables.events}
        where space = ${call.space} and starts_with(stream, ${streamOf("", author)})
          and type in ('ModelSaved', 'TagSaved') and data is not null`);
      const count = chains.length + entries.length;
      if (dry_run) return { count };
      const origin = withoutReceipt(call);
      for (const { sessionId } of chains) await store.execute(eraseSession, { author, sessionId }, origin);
      await store.execute(libraryCommand(builtIn, author, eraseEntries), entries, origin);
      return { count };
    },
  };
}
