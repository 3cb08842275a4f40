import type { Readiness } from "@shoal/contracts/backup";
import { READINESS_PATH } from "@shoal/contracts/console";
import { request } from "./api.ts";
import { type Load, useLoad } from "./use-load.ts";

const TIMEOUT_MS = 10_000;

/** Unlike other data, the server's health does not stay on the page once the server is gone. */
export function useReadiness(): Load<Readiness> {
  const load = useLoad(
    async (signal): Promise<Readiness> => {
      const bounded = AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]);
      return (await request(READINESS_PATH, { signal: bounded })).json();
    },
    "readiness",
    ["access", "memory"],
  );
  return load.problem ? { ...load, data: undefined } : load;
}
