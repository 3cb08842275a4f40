import { Socket } from "node:net";
import { expect, test } from "vitest";
import { cancellationOf } from "./cancellation.ts";

test("a cancellation reaches neither another connection nor the next request of its own", () => {
  const [one, other] = [{ socket: new Socket() }, { socket: new Socket() }];
  const [cancelled, bystander] = [cancellationOf(one), cancellationOf(other)];
  cancelled.abort();
  const next = cancellationOf(one);
  expect([cancelled, bystander, next].map(({ signal }) => signal.aborted)).toEqual([true, false, false]);
});
