import { ResourceUpdatedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { onTestFinished } from "vitest";
import type { User } from "../../support/user.ts";

/** Subscribes to a resource until the test ends. The list grows with each update that is announced. */
export async function watch(user: User, uri: string) {
  const [client, heard] = [await user.openSession(), [] as string[]];
  onTestFinished(() => client.close());
  client.setNotificationHandler(
    ResourceUpdatedNotificationSchema,
    ({ params }) => void heard.push(params.uri),
  );
  await client.subscribeResource({ uri });
  return heard;
}
