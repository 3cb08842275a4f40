import type { Problem } from "@shoal/contracts/problem";
import { useEffect, useRef, useState } from "preact/hooks";
import { problemOf } from "./api.ts";
import { announce } from "./feed.ts";

export interface Action {
  busy: boolean;
  problem?: Problem;
  /** Ignored while an earlier one runs, so that a double click acts once. */
  run(work: () => Promise<unknown>): void;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ busy: false });
  // State changes only with the next render, which a second press may come before.
  const isRunning = useRef(false);
  function run(work: () => Promise<unknown>): void {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ busy: true });
    work()
      .then(
        () => setState({ busy: false }),
        (error) => setState({ busy: false, problem: problemOf(error) }),
      )
      .finally(() => {
        isRunning.current = false;
        announce();
      });
  }
  // A refusal is about what was sent. It goes once the user types or presses anything.
  useEffect(() => {
    if (!state.problem) return;
    const cleared = new AbortController();
    function clear({ target }: Event): void {
      if ((target as Element).closest("a, button, input, select, textarea"))
        setState(({ busy }) => ({ busy }));
    }
    for (const type of ["input", "click"]) addEventListener(type, clear, { signal: cleared.signal });
    return () => cleared.abort();
  }, [state.problem]);
  return { ...state, run };
}
