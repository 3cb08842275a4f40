// What a failed statement means, by its SQLSTATE or its socket's error code.

const OUTAGE_CODES =
  /^(CONNECT|QUERY_TIMEOUT|QUEUE_TIMEOUT|ECONN|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_|08|57P|25P03|53300|55P03)/;

/** The database was out of reach, as opposed to refusing a statement. */
export function isOutage(error: unknown): boolean {
  return hasCode(error, OUTAGE_CODES);
}

export function isDiskFull(error: unknown): boolean {
  return hasCode(error, /^53100$/);
}

export function isCorruption(error: unknown): boolean {
  return hasCode(error, /^(XX001|XX002|58P01)$/);
}

export function isLockTimeout(error: unknown): boolean {
  return hasCode(error, /^55P03$/);
}

export function isMissingTable(error: unknown): boolean {
  return hasCode(error, /^(42P01|3F000)$/);
}

function hasCode(error: unknown, codes: RegExp): boolean {
  if (!(error instanceof Error)) return false;
  return ("code" in error && codes.test(String(error.code))) || hasCode(error.cause, codes);
}
