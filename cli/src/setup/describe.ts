import type { Choices } from "../connect/connection.ts";
import { CLIENTS } from "../connect/names.ts";

const IMPORT_RULES = "with credentials masked, except what import.exclude names";

export interface SetupPlan {
  server: { url: string; person?: string } | { data: string };
  /** A client with a `problem` is left as it is. */
  clients: (Choices & { files: string[]; problem?: string })[];
  transcripts: number;
  embeddings: boolean;
}

export function describePlan({ server, clients, transcripts, embeddings }: SetupPlan): string {
  const usable = clients.filter(({ problem }) => !problem);
  const titlesWith = (choice: "recall" | "capture"): string =>
    usable.flatMap((each) => (each[choice] ? CLIENTS[each.client].title : [])).join(", ");
  const steps = [
    "url" in server ? `Use the server at ${server.url}.` : `Keep memory in ${server.data}, on this machine.`,
    "url" in server &&
      server.person &&
      `Store there as ${server.person}. Your conversations are private until you share them, though whoever runs the server can read its database.`,
    ...usable.map(({ client, files }) => [`Connect ${CLIENTS[client].title}:`, ...files].join("\n    ")),
    titlesWith("recall") &&
      `Recall memory at the start of a session, at each prompt and after a failed command, and let Shoal's read-only tools run without asking, in ${titlesWith("recall")}.`,
    titlesWith("recall") &&
      "Bring a session that has joined the swarm its mail, and warn of files that others have reserved.",
    usable.length > 0 && "Deny shoal swarm approve and refuse to the clients that have rules for commands.",
    transcripts > 0 && `Import ${transcripts} transcript${transcripts === 1 ? "" : "s"}, ${IMPORT_RULES}.`,
    titlesWith("capture") && `Store each turn as it ends in ${titlesWith("capture")}, ${IMPORT_RULES}.`,
    embeddings && "Download the embedding model.",
  ];
  return [
    "Shoal will:",
    ...steps.filter(Boolean).map((step) => `- ${step}`),
    ...clients.flatMap(({ client, problem }) =>
      problem ? `${CLIENTS[client].title} is left out. ${problem}` : [],
    ),
    ...(clients.length === 0 ? ["No client was found. To connect one by name: shoal connect --help"] : []),
  ].join("\n");
}
