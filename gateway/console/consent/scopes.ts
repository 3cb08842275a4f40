const DESCRIPTIONS: Record<string, string> = {
  "memory:read": "Read conversations and notes, your private ones too",
  "memory:write": "Save, change and forget conversations and notes",
  "queries:read": "Query records and imported files",
  "queries:write": "Add, change and delete records",
  "models:read": "Read mental models and chains of thought",
  "models:write": "Record thoughts, and change mental models",
  "swarm:read": "See the task board and the agents",
  "swarm:write": "Post tasks, and start and direct agents",
};

export function describeScope(scope: string): string {
  const [, server, readOnly] = /^upstream:(.+?)(:read)?$/.exec(scope) ?? [];
  if (server === undefined) return DESCRIPTIONS[scope] ?? scope;
  const which = server === "*" ? "every mounted server" : `the mounted server ${server}`;
  return `${readOnly ? "Read from" : "Use all tools of"} ${which}`;
}

/**
 * Clients ask for all mounted servers because discovery lists that scope. Those act with the owner's files and logins,
 * so the user has to tick it.
 */
export function isTickedAtFirst(scope: string): boolean {
  return !scope.startsWith("upstream:*");
}
