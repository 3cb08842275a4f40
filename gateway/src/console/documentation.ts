import { acceptInvitation } from "@shoal/contracts/access/people";
import {
  CALLABLE_PATH,
  LINK_FRAGMENT,
  LINK_MINUTES,
  LINK_PATH,
  NOTICES_PATH,
  PAGE_KEY_HEADER,
  SIGN_IN_PATH,
  SIGN_OUT_PATH,
} from "@shoal/contracts/console";
import type { DocumentedRoute } from "@shoal/service/http/openapi";
import { z } from "zod";

const nothing = z.object({});

export const signIn = {
  method: "post",
  path: SIGN_IN_PATH,
  description: `Trade the code of a link or an invitation for a cookie, which counts only beside its key in the header ${PAGE_KEY_HEADER}. Wants no token.`,
  input: z.object({ code: z.string(), invitation: z.boolean().default(false) }),
  output: z.object({ page_key: z.string() }),
} as const;

export const consoleRoutes: DocumentedRoute[] = [
  {
    method: "post",
    path: LINK_PATH,
    description: `Make the code of a link, /${LINK_FRAGMENT}<code>, that signs one browser in as this token within ${LINK_MINUTES} minutes. Scope: any.`,
    input: nothing,
    output: z.object({ code: z.string(), expires_at: z.iso.datetime() }),
  },
  signIn,
  acceptInvitation,
  {
    method: "post",
    path: CALLABLE_PATH,
    description: "List the operations whose scope this token holds. Scope: any.",
    input: nothing,
    output: z.object({ operations: z.array(z.string()) }),
  },
  {
    method: "post",
    path: SIGN_OUT_PATH,
    description: "End the console's session, and clear its cookie. Wants no token.",
    input: nothing,
    output: nothing,
  },
  {
    method: "get",
    path: NOTICES_PATH,
    description:
      "Server-sent events that say that a log of this space has grown, for each service that the token may read. " +
      "A burst is merged and a notice may be lost, so read again after connecting, and now and then.",
    output: z.object({ service: z.string(), position: z.number() }),
    mediaType: "text/event-stream",
  },
];
