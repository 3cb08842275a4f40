// PGlite blocks its thread, so it gets its own. It is spoken to in Postgres's wire protocol.
import { parentPort, workerData } from "node:worker_threads";
import { collectGarbageAtRest } from "@shoal/config/at-rest";
import { openPglite } from "./pglite.ts";

// A thread with nothing to listen to would block until V8 has optimised all the WebAssembly that it has run.
parentPort?.ref();
const pglite = await openPglite(workerData);
collectGarbageAtRest();

async function exchange(request: Uint8Array): Promise<Uint8Array> {
  // Through its other methods, PGlite would also parse the reply itself, and keep every row in memory.
  const parts: Uint8Array[] = [];
  await pglite.execProtocolRawStream(request, {
    syncToFs: false,
    onRawData: (part) => parts.push(part.slice()),
  });
  return Buffer.concat(parts);
}

parentPort?.on("message", async (request: Uint8Array | "close") => {
  if (request === "close") {
    await pglite.close();
    process.exit(0);
  }
  const reply = await exchange(request);
  if (reply.length > 0) parentPort?.postMessage(reply);
});
parentPort?.postMessage("ready");
