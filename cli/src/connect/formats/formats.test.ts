import fc from "fast-check";
import { parse } from "jsonc-parser";
import { describe, expect, test } from "vitest";
import type { ConfigEntry, ConfigFormat } from "./format.ts";
import { json } from "./json.ts";
import { toml } from "./toml.ts";

const RUNS = { seed: 1, numRuns: 500 };

function roundTrip(format: ConfigFormat, original: string, entry: ConfigEntry) {
  const seeded = original + format.seed(original);
  const { text, trace } = format.add(seeded, entry);
  expect(format.find(text, entry)).toEqual(entry.value);
  expect(format.remove(text, entry, trace)).toBe(seeded);
  return text;
}

describe("JSON", () => {
  const server = { path: ["servers", "shoal"], value: { url: 'a"$&' } };
  const hook = { path: ["servers", "list"], value: { command: "run shoal" }, marker: "shoal" };
  const gap = fc.constantFrom("", " ", "\n", "\r\n\t", " // a, }\n", "/* ] , */", "\n\n  ");
  const container = (open: string, close: string, members: fc.Arbitrary<string>[]) =>
    fc
      .tuple(
        fc.tuple(...members.map((member) => fc.option(fc.tuple(gap, member, gap), { freq: 3 }))),
        fc.boolean(),
        gap,
      )
      .map(([chosen, comma, end]) => {
        const body = chosen.flatMap((parts) => parts?.join("") ?? []).join(",");
        return open + body + (body && comma ? "," : "") + end + close;
      });
  const list = container("[", "]", [fc.constant("1"), fc.constant('"//"')]).map((text) => `"list":${text}`);
  const servers = container("{", "}", [fc.constant('"other": {}'), list]).map((text) => `"servers": ${text}`);
  const root = container("{", "}", [
    fc.constant('"big": 12345678901234567890'),
    servers,
    fc.constant('"z":null'),
  ]);
  const file = fc
    .tuple(fc.constantFrom("", "\uFEFF"), gap, fc.oneof(root, root, gap), gap)
    .map((parts) => parts.join(""));

  test("adding and removing gives back every byte", () => {
    const property = fc.property(
      file,
      fc.constantFrom<ConfigEntry>(server, hook),
      (text, entry) => void roundTrip(json, text, entry),
    );
    fc.assert(property, RUNS);
  });

  test("what the user added or commented since stays", () => {
    const { trace } = json.add("{}", server);
    const edited = '{ "servers": { // mine\n "shoal": {"url": 1}, "later": 2 }, "theme": 3 }';
    const text = json.remove(edited, server, trace);
    expect(parse(text)).toEqual({ servers: { later: 2 }, theme: 3 });
    expect(text).toContain("// mine");
  });

  test("follows the file's indentation and line endings", () => {
    expect(json.add('{\r\n\t"a": 1 // one\r\n}', { path: ["b"], value: { c: 2 } }).text).toBe(
      '{\r\n\t"a": 1, // one\r\n\t"b": {\r\n\t\t"c": 2\r\n\t}\r\n}',
    );
  });

  test.each(['{"a": ', "[]", '{"servers": null}', "{} {}"])("%s is refused", (text) => {
    expect(() => json.add(text, server)).toThrow(SyntaxError);
  });
});

describe("TOML", () => {
  const entry = { path: ["mcp_servers", "shoal"], value: { command: 'C:\\a "b"', headers: { key: "$&" } } };

  test("adding and removing gives back every byte", () => {
    const lines = [
      "# [mcp_servers.shoal]",
      'model = "m"',
      "",
      "grid = [\n  [1],\n]",
      "[mcp_servers.shoals]",
      "at = 2020-01-01",
      " ",
      "# end",
    ];
    const file = fc
      .tuple(fc.constantFrom("", "\uFEFF"), fc.subarray(lines), fc.constantFrom("\n", "\r\n"), fc.nat(2))
      .map(([mark, chosen, eol, ends]) => mark + chosen.join(eol) + eol.repeat(ends));
    fc.assert(
      fc.property(file, (text) => void roundTrip(toml, text, entry)),
      RUNS,
    );
  });

  test("tables that the client added under ours go too, and later ones stay with their comments", () => {
    const added = toml.add("a = 1\n", entry);
    const edited = `${added.text}\n[mcp_servers.shoal.tools.x]\nok = true\n\n# Mine\n[other]\nb = 2\n`;
    expect(toml.remove(edited, entry, added.trace)).toBe("a = 1\n\n# Mine\n[other]\nb = 2\n");
  });

  test.each(["a = ", "mcp_servers = { x = { url = 'u' } }\n"])("%s is refused", (text) => {
    expect(() => toml.add(text, entry)).toThrow(SyntaxError);
  });
});
