import type { VNode } from "preact";
import { type Callable, useMay } from "../data/session.ts";
import type { Parent } from "./parts.tsx";

/** Shows its children only to a token that may call this operation. */
export function May({ call, children }: Parent & { call: Callable }): VNode {
  return <>{useMay()(call) && children}</>;
}
