import { ShoalError } from "@shoal/contracts/problem";

/** Whether a service refused an id as unknown or malformed. Such an id may still belong to another service. */
export function isForeignId(error: unknown): boolean {
  if (!(error instanceof ShoalError)) return false;
  return error.problem.kind === "not_found" || error.problem.code === "invalid_input";
}
