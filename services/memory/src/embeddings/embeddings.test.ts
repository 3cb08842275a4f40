import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "../../../../test/support/scratch.ts";
import { SearchIndex } from "../search/index/search-index.ts";
import { Backlog } from "./backlog.ts";
import { cosine, quantise } from "./embedder.ts";
import { download } from "./local/download.ts";
import { decodeVectors, encodeVectors, PASSAGE_CHARS, splitIntoPassages } from "./passages.ts";
import { VectorIndex } from "./vector-index.ts";

const seeded = { seed: 1 };

test("passages cover a text in order, within their size, and split no character", () => {
  const unit = fc.constantFrom("word", "x".repeat(90), " ", ". ", "\n\n", "🦊".repeat(70), "数据。");
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 200, size: "max" }), (text) => {
      const passages = splitIntoPassages(text);
      expect(passages.map((each) => each.text.replace(/\s/g, "")).join("")).toBe(text.replace(/\s/g, ""));
      for (const { start, text: part } of passages) {
        expect([...text].slice(start).join("").trimStart().startsWith(part)).toBe(true);
        expect(part.length <= PASSAGE_CHARS && part.isWellFormed()).toBe(true);
      }
    }),
    { ...seeded, numRuns: 50 },
  );
});

test("stored vectors read back, also those of 0.2.1", () => {
  const passage = fc.record({ start: fc.nat(), vector: fc.int8Array({ minLength: 1 }) });
  fc.assert(
    fc.property(fc.array(passage, { minLength: 1 }), (passages) => {
      expect(decodeVectors(encodeVectors(passages))).toEqual(passages.map((each) => ({ ...each })));
    }),
    seeded,
  );
  expect(decodeVectors("fwCB")).toEqual([{ start: 0, vector: Int8Array.of(127, 0, -127) }]);
});

test("past the size of an exact search, the nearest passage is still found, and only within the scope", () => {
  let state = 1;
  const noise = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647 - 0.5;
  };
  // All lean the same way, as the vectors of some models do.
  const vectors = Array.from({ length: 6000 }, () => Array.from({ length: 96 }, () => 0.6 + noise()));
  const index = new VectorIndex();
  for (let doc = 0; doc < 3000; doc++)
    index.add(
      doc,
      [0, 1].map((nth) => ({ start: 500 * nth, vector: quantise(vectors[2 * doc + nth]) })),
    );
  for (const doc of [0, 499, 1500, 2999]) {
    const query = quantise(vectors[2 * doc + 1].map((value) => value + noise() / 2));
    const found = index.search(query, () => true);
    expect(found.nearest[0]).toBe(doc);
    expect(found.of(doc)).toMatchObject({
      span: { start: 500 },
      cosine: expect.closeTo(cosine(query, quantise(vectors[2 * doc + 1]))),
    });
    expect(index.search(query, (each) => each !== doc).nearest).not.toContain(doc);
  }
});

test("what people said is embedded first, the newest first, and what is forgotten waits until it is restored", () => {
  const index = new SearchIndex();
  const apply = (stream: string, type: string, data: object) => index.apply({ stream, type, data, at: 0 });
  const header = (time: number) => ({ tags: [], time, metadata: {} });
  for (const [time, stream] of ["old", "hidden", "new"].entries()) {
    apply(stream, "MemorySaved", header(time));
    const messages = ["user", "assistant"].map((role) => ({ role, text: "Some words" }));
    apply(stream, "MessagesStored", { from: 0, revision: 1, messages, digests: [] });
  }
  apply("hidden", "MemoryForgotten", {});
  const backlog = new Backlog(index.reader, true);
  const drain = () => {
    backlog.refresh();
    backlog.addMissing(backlog.takeUnchecked(100));
    return backlog
      .takeMissing(100, 100)
      .map((doc) => `${index.reader.entryOf(doc).id}#${index.reader.placeOf(doc)}`);
  };
  expect(drain()).toEqual(["new#0", "old#0", "new#1", "old#1"]);
  apply("hidden", "MemoryRestored", header(1));
  expect(drain()).toEqual(["hidden#0", "hidden#1"]);
});

test("a download follows redirects, keeps only what has the pinned checksum, and happens once", async () => {
  let [served, requests] = ["wrong!!", 0];
  const hub = createServer(({ url }, response) => {
    requests++;
    if (url === "/acme/tiny/resolve/abc/model.onnx") response.writeHead(302, { location: "/blob" });
    response.end(served);
  });
  await once(hub.listen(0, "127.0.0.1"), "listening");
  vi.stubEnv("HF_ENDPOINT", `http://127.0.0.1:${hub.address().port}`);
  const folder = scratchFolder();
  onTestFinished(() => {
    vi.unstubAllEnvs();
    hub.close().closeAllConnections();
    folder.remove();
  });
  const sha256 = createHash("sha256").update("weights").digest("hex");
  const model = { name: "acme/tiny", revision: "abc", files: [{ path: "model.onnx", bytes: 7, sha256 }] };
  const onProgress = vi.fn();
  const run = () => download(model, folder.path, { signal: new AbortController().signal, onProgress });

  await expect(run()).rejects.toThrow("checksum");
  expect(readdirSync(folder.path)).toEqual([]);
  served = "weights";
  await run();
  expect(readFileSync(join(folder.path, "model.onnx"), "utf8")).toBe("weights");
  expect(onProgress).toHaveBeenLastCalledWith(7, 7);
  requests = 0;
  await run();
  expect(requests).toBe(0);
});
