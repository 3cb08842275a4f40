import type { AuditTally } from "@shoal/contracts/access/operations";
import { isoTime } from "@shoal/contracts/time";
import { sideRowsAfter } from "@shoal/event-store";
import type { HandlersOf } from "@shoal/service";
import type { Context } from "../context.ts";
import { inSpace } from "../spaces/origin.ts";
import { readTrail, storeTallies } from "./queries.ts";
import { tallies as table } from "./tables.ts";

type Names = "audit" | "record" | "backup_trail" | "restore_trail";

export function auditHandlers({ database }: Context): HandlersOf<`access_${Names}`> {
  async function store({ tallies }: { tallies: AuditTally[] }): Promise<Record<string, never>> {
    await storeTallies(database, tallies);
    return {};
  }

  return {
    async access_audit({ space, token, limit, offset }, call) {
      const rows = await readTrail(database.db, inSpace(call, space).space, {
        token,
        limit: limit + 1,
        offset,
      });
      const entries = rows.slice(0, limit).map((row) => ({
        token: row.tokenName,
        token_id: row.tokenId,
        person: row.person ?? undefined,
        call: row.call,
        calls: row.calls,
        failed: row.failed,
        first_at: isoTime(row.firstAt),
        last_at: isoTime(row.lastAt),
      }));
      return { entries, next_offset: rows.length > limit ? offset + limit : undefined };
    },

    access_record: store,
    access_restore_trail: store,
    access_backup_trail: async ({ after }) => ({ tallies: await sideRowsAfter(database, table, after) }),
  };
}
