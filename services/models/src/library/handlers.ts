import { personOf } from "@shoal/contracts";
import type { libraryOperations } from "@shoal/contracts/models/operations";
import type { Handlers } from "@shoal/service";
import type { Context } from "../context.ts";
import { libraryCommand } from "./commands.ts";
import { retireModel, retireTag, saveModel, saveTag } from "./decide.ts";
import { capabilityGraph } from "./graph.ts";
import { parseModelFile } from "./model-file.ts";

export function libraryHandlers({ store, libraryOf, builtIn }: Context): Handlers<typeof libraryOperations> {
  return {
    async models_list({ tags, tag }, { caller }) {
      const filter = tags ?? (tag ? [tag] : undefined);
      const models = (await libraryOf(caller)).list(filter);
      return { models, count: models.length, filter };
    },
    async models_tags(_, { caller }) {
      const tags = (await libraryOf(caller)).tags();
      return { tags, count: tags.length };
    },
    models_get: async ({ model }, { caller }) => (await libraryOf(caller)).get(model),
    models_graph: async (_, { caller }) => capabilityGraph(await libraryOf(caller)),
    models_save: ({ markdown, defaultName }, call) =>
      store.execute(
        libraryCommand(builtIn, personOf(call.caller), saveModel),
        parseModelFile(markdown, defaultName),
        call,
      ),
    models_retire: (input, call) =>
      store.execute(libraryCommand(builtIn, personOf(call.caller), retireModel), input, call),
    models_save_tag: (input, call) =>
      store.execute(libraryCommand(builtIn, personOf(call.caller), saveTag), input, call),
    models_retire_tag: (input, call) =>
      store.execute(libraryCommand(builtIn, personOf(call.caller), retireTag), input, call),
  };
}
