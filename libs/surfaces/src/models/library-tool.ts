import { failure, ShoalError, unchecked } from "@shoal/contracts";
import { BUILT_IN_TAGS } from "@shoal/contracts/models/library";
import { objectOf, type PlainSchema } from "../arguments.ts";
import { errorResult, renderWithinBudget } from "../reply.ts";
import type { Tool } from "../surface.ts";
import { type Args, action, argument, type ToolAction, toolOfActions } from "../tool.ts";
import { position, pretty } from "./tool-parts.ts";

/** A space's own models can make a list outgrow a reply. Then it is cut, and goes on from `offset`. */
function paged<Row>(args: Args, all: Row[], reply: (rows: Row[]) => object): string {
  const offset = argument(args, "offset", position);
  const rows = all.slice(offset);
  return renderWithinBudget(rows.length, (count) =>
    count === rows.length
      ? pretty(reply(rows))
      : pretty({
          ...reply(rows.slice(0, count)),
          note: `Cut. Go on with args: {"offset": ${offset + count}}.`,
        }),
  );
}

/** The tool itself obeys `offset`. */
function withoutOffset({ offset: _, ...input }: Args): Args {
  return input;
}

const listModels: ToolAction<"models_list"> = {
  operation: "models_list",
  async run(args, call) {
    try {
      // `tag` is ignored beside `tags`, whatever it holds.
      const input = withoutOffset(args.tags == null ? args : { ...args, tag: undefined });
      const { models, count, filter } = await call("models_list", unchecked(input));
      return paged(args, models, (shown) => ({ models: shown, count, filter }));
    } catch (error) {
      if (!(error instanceof ShoalError) || error.problem.code !== "invalid_input") throw error;
      const { tags } = await call("models_tags", {});
      throw failure("invalid", "invalid_input", error.message, {
        availableTags: tags.map(({ name }) => name),
      });
    }
  },
};

const listTags: ToolAction<"models_tags"> = {
  operation: "models_tags",
  async run(args, call) {
    const list = await call("models_tags", unchecked(withoutOffset(args)));
    return paged(args, list.tags, (tags) => ({ ...list, tags }));
  },
};

const getCapabilityGraph: ToolAction<"models_graph"> = {
  operation: "models_graph",
  async run(args, call) {
    const graph = await call("models_graph", unchecked(withoutOffset(args)));
    return paged(args, graph.entities, (entities) => {
      const shown = new Set(entities.map(({ name }) => name));
      return { ...graph, entities, relations: graph.relations.filter(({ to }) => shown.has(to)) };
    });
  },
};

const text: PlainSchema = { type: "string" };
const builtInTag: PlainSchema = { ...text, enum: Object.keys(BUILT_IN_TAGS) };

export const mentalModelsTool: Tool = toolOfActions({
  name: "mental_models",
  description:
    "Step-by-step methods for debugging, planning, deciding and estimating (five-whys, pre-mortem, inversion and more). Pick one with list_models, read it with get_model, then work through it with think.",
  actions: {
    list_models: listModels,
    get_model: action("models_get", ({ name, title, tags, content }) =>
      pretty({ name, title, tags, content }),
    ),
    list_tags: listTags,
    get_capability_graph: getCapabilityGraph,
  },
  simplify: { tags: { type: "array", items: builtInTag }, tag: builtInTag },
  describe: {
    model: "For get_model: a name from list_models",
    tags: "For list_models, preferred: models with ALL of these tags",
  },
  nested: {
    ...objectOf({ model: text, tags: { type: "array", items: text }, tag: text }),
    additionalProperties: {},
    description: "The same arguments, nested. Here tags may be any from list_tags, your team's own too",
  },
  annotations: { idempotentHint: true, destructiveHint: false },
  fail: ({ message, details }) => errorResult(pretty({ error: message, ...details })),
});
