import { request } from "node:http";
import { UPLOAD_PATH } from "@shoal/contracts/upload";
import { onTestFinished } from "vitest";
import type { User } from "./user.ts";

/** Sends the start of a file, and never the rest. Resolves to what the server did about it. */
export function beginUpload({ url, token }: User) {
  const headers = { authorization: `Bearer ${token}`, "content-length": 1000 };
  const upload = request(`${url}${UPLOAD_PATH}?name=half.json`, { method: "POST", headers });
  upload.write("[");
  onTestFinished(() => void upload.destroy());
  return new Promise((resolve) =>
    upload.on("response", () => resolve("refused")).on("error", () => resolve("cut off")),
  );
}
