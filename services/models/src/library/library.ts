import { failure } from "@shoal/contracts";
import type { LibraryEvent } from "@shoal/contracts/models/events";
import { BUILT_IN_TAGS, type Model, type ModelSummary, type Tag } from "@shoal/contracts/models/library";

/** What one space sees: the built-in models and tags, then its own. */
export class Library {
  readonly models: Map<string, Model>;
  /** Tags that have a description. Any other tag exists for as long as a model has it. */
  readonly describedTags = new Map<string, string>(Object.entries(BUILT_IN_TAGS));

  #summaries?: ModelSummary[];

  constructor(builtIn: readonly Model[]) {
    this.models = new Map(builtIn.map((model) => [model.name, model]));
  }

  apply({ type, data }: LibraryEvent): void {
    this.#summaries = undefined;
    if (type === "ModelSaved") this.models.set(data.name, data);
    else if (type === "ModelRetired" || (type === "EntryErased" && data.kind === "model"))
      this.models.delete(data.name);
    else if (type === "TagSaved") this.describedTags.set(data.name, data.description);
    else this.describedTags.delete(data.name);
  }

  tagNames(): string[] {
    const inUse = [...this.models.values()].flatMap(({ tags }) => tags);
    return [...new Set([...this.describedTags.keys(), ...inUse])];
  }

  tags(): Tag[] {
    return this.tagNames().map((name) => ({
      name,
      description: this.describedTags.get(name) ?? `This space's models for ${name}`,
    }));
  }

  /** The models that have every one of `wanted`. */
  list(wanted: readonly string[] = []): ModelSummary[] {
    const unknown = wanted.filter((tag) => !this.describedTags.has(tag) && !this.tagNames().includes(tag));
    if (unknown.length > 0) {
      throw failure("invalid", "unknown_tags", `Unknown tags: ${unknown.join(", ")}`, {
        availableTags: this.tagNames(),
      });
    }
    this.#summaries ??= [...this.models.values()].map(({ name, title, description, tags, own }) => ({
      name,
      title,
      description,
      tags,
      own,
    }));
    return wanted.length === 0
      ? this.#summaries
      : this.#summaries.filter(({ tags }) => wanted.every((tag) => tags.includes(tag)));
  }

  get(name: string | undefined): Model {
    const model = this.models.get(name ?? "");
    if (model) return model;
    const details = { availableModels: [...this.models.keys()] };
    throw name
      ? failure("not_found", "unknown_model", `Model not found: ${name}`, details)
      : failure("invalid", "missing_model", "Model name is required", details);
  }
}
