import type { ServiceName } from "@shoal/contracts/operation";
import type { Problem } from "@shoal/contracts/problem";
import type { InputOf, OperationName, OutputOf } from "@shoal/contracts/registry";
import { useEffect, useState } from "preact/hooks";
import { call, isPassing, problemOf } from "./api.ts";
import { changes } from "./feed.ts";
import { pause } from "./pause.ts";
import { NOT_ALLOWED, useMay } from "./session.ts";

const MIN_REST_MS = 200;
const MAX_REST_MS = 5000;
/** A view rests this many times as long as it took to load, so that it cannot crowd out a busy server's clients. */
const REST_FACTOR = 4;

export interface Load<Data> {
  data?: Data;
  problem?: Problem;
  /** What is shown, if anything, answers an earlier input. */
  pending: boolean;
}

/** Loads whenever `input` changes, and again whenever one of the services that it `follows` does. */
export function useLoad<Data>(
  load: (signal: AbortSignal) => Promise<Data>,
  input: unknown,
  follows: readonly ServiceName[],
): Load<Data> {
  const key = JSON.stringify(input);
  const [state, setState] = useState<Omit<Load<Data>, "pending"> & { key?: string }>({});

  useEffect(() => {
    const left = new AbortController();
    const { signal } = left;
    const refresh = paced(signal, async () => {
      try {
        const data = await load(signal);
        if (!signal.aborted) setState({ key, data });
      } catch (error) {
        if (signal.aborted) return;
        const problem = problemOf(error);
        // What is on the page stays through an outage, and so does what the user was typing into it.
        setState((shown) => ({
          key,
          problem,
          data: isPassing(problem) && shown.key === key ? shown.data : undefined,
        }));
      }
    });
    for (const service of follows) changes.addEventListener(service, refresh, { signal });
    refresh();
    return () => left.abort();
  }, [key]);

  const pending = state.key !== key;
  return { data: state.data, problem: pending ? undefined : state.problem, pending };
}

/** One operation's reply, kept up to date with the service that it `follows`. It is not asked for in vain. */
export function useRead<Name extends OperationName>(
  follows: ServiceName,
  name: Name,
  input: InputOf<Name>,
): Load<OutputOf<Name>> {
  const isAllowed = useMay()(name);
  return useLoad(
    (signal) => (isAllowed ? call(name, input, { signal }) : Promise.reject(NOT_ALLOWED)),
    [name, input],
    [follows],
  );
}

/** Runs `task` on demand, never twice at once. Demands that come meanwhile cost one more run. */
function paced(signal: AbortSignal, task: () => Promise<void>): () => void {
  let [wanted, running] = [false, false];
  async function run(): Promise<void> {
    running = true;
    while (wanted && !signal.aborted) {
      wanted = false;
      const start = performance.now();
      await task();
      await pause(Math.min(MAX_REST_MS, MIN_REST_MS + REST_FACTOR * (performance.now() - start)));
    }
    running = false;
  }
  return () => {
    wanted = true;
    if (!running) void run();
  };
}
