import { getSystemErrorMap } from "node:util";
import { type Problem, ShoalError } from "@shoal/contracts/problem";

const SYSTEM_STEPS: Record<string, string> = {
  ENOENT: "Check the path, and that its folder exists.",
  ENOTDIR: "Check the path.",
  EISDIR: "Name a file.",
  EEXIST: "Choose another name.",
  EACCES: "Check the permissions, or choose another.",
  EROFS: "Choose another place.",
  ENOSPC: "Free some space, and try again.",
  EADDRNOTAVAIL: "Give --host an address of this machine.",
};

/** A server words its refusals for any client. These are the steps that only the command line has. */
const STEPS: Record<string, (problem: Problem) => string> = {
  invalid_token: () =>
    process.env.SHOAL_TOKEN
      ? "Check SHOAL_TOKEN, or unset it."
      : "Log in with another (shoal login URL), or use the local server (shoal logout).",
  unreachable: addressStep,
  not_shoal: addressStep,
  insufficient_scope: scopeStep,
  ambiguous_id: () => "For show and erase, add --workspace NAME.",
  unknown_operation: () => "So does: shoal call --list",
  unknown_model: () => "See: shoal models list",
};

function scopeStep({ details }: Problem): string {
  if (details?.required_scope === "owner") return "It cannot be granted: only the owner's own token has it.";
  // A token that is made without a person would act as the owner.
  return details?.person
    ? `The owner can give you more scopes: shoal invite ${details.person} --again --scope SCOPE`
    : "An admin can make a token that has it: shoal token create NAME --scope SCOPE";
}

/** The cause and the next step. Nothing for a bug, which needs its stack. */
export function describeFailure(error: unknown): string | undefined {
  if (error instanceof ShoalError) return withStep(error.message, STEPS[error.problem.code]?.(error.problem));
  if (!(error instanceof Error && "syscall" in error)) return undefined;
  const { code = "", errno = 0, path, message } = error as NodeJS.ErrnoException;
  const cause = getSystemErrorMap().get(errno)?.[1];
  return withStep(path && cause ? `Cannot use ${path}: ${cause}.` : message, SYSTEM_STEPS[code]);
}

function withStep(message: string, step: string | undefined): string {
  return step ? `${message.replace(/\.?$/, ".")} ${step}` : message;
}

function addressStep(): string {
  return process.env.SHOAL_URL
    ? "Check SHOAL_URL, and that the server runs."
    : "Check that it runs: shoal status. After a shoal login, shoal logout goes back to the local server.";
}
