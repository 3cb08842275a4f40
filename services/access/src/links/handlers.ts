import type { HandlersOf } from "@shoal/service";
import type { Context } from "../context.ts";
import { putLink, readLink, takeLink } from "./queries.ts";

export function linkHandlers({
  database,
  store,
}: Context): HandlersOf<`access_link_${"put" | "read" | "take"}`> {
  return {
    async access_link_put(link) {
      await putLink(database, link, store.now());
      return {};
    },
    access_link_read: async ({ hash }) => ({ sealed: await readLink(database.db, hash) }),
    access_link_take: async ({ hash }) => ({ sealed: await takeLink(database, hash) }),
  };
}
