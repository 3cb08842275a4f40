import type { Problem } from "@shoal/contracts/problem";
import type { ComponentChildren, VNode } from "preact";
import { isPassing } from "../data/api.ts";
import { announce } from "../data/feed.ts";
import type { Load } from "../data/use-load.ts";
import type { Parent } from "./parts.tsx";
import { plainWords } from "./wording.ts";

/** Shows a load's data, or that it is still loading, or why it failed. */
export function Loaded<Data>({
  load,
  children,
}: {
  load: Load<Data>;
  children(data: Data): ComponentChildren;
}): VNode {
  const { data, problem, pending } = load;
  if (data === undefined && !problem) return <Loading />;
  // The frame tells of a lost connection, once for all that is on the page.
  const isTold = data !== undefined && problem?.code === "unreachable";
  return (
    <div class="loaded" aria-busy={pending} tabIndex={-1}>
      {problem && !isTold && (
        <Trouble problem={problem}>
          {isPassing(problem) && (
            <button type="button" onClick={() => announce()}>
              Try again
            </button>
          )}
        </Trouble>
      )}
      {data !== undefined && children(data)}
    </div>
  );
}

export function Loading(): VNode {
  return (
    <p class="loading" role="status" aria-busy="true">
      Loading…
    </p>
  );
}

export function Trouble({
  problem,
  labels,
  children,
}: Parent & { problem?: Pick<Problem, "message">; labels?: Partial<Record<string, string>> }): VNode | null {
  if (!problem) return null;
  return (
    <div class="notice bad" role="alert">
      <span>{plainWords(problem, labels)}</span>
      {children}
    </div>
  );
}

export function Empty({ title, children }: Parent & { title: string }): VNode {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

interface ListProps<Item> {
  items: readonly Item[];
  empty: VNode;
  children(item: Item): ComponentChildren;
}

export function List<Item>({ items, empty, children }: ListProps<Item>): VNode {
  return items.length === 0 ? empty : <ul class="list">{items.map(children)}</ul>;
}
