import fc from "fast-check";
import { expect, test } from "vitest";
import { parseNote } from "./note.ts";
import { Vault } from "./vault.ts";

test.each([
  ["#a, #b/c. **#d** #é1 #🚣 #2025 #y2", "a b/c d é1 🚣 y2"],
  ["# Title #a\n\n> quote #b\n\n|x|\n|-|\n|#c|\n\n%% #d %%", "a b c d"],
  ["a#b \\#c &#35;d https://x.test/#e [x](#f) [[N #g]] $x #h$", ""],
  ['`` ` #a `` <b style="color: #fff">x</b> <!-- #b -->\n\n    #c\n\n- ```\n  #d\n  ```', ""],
  ["`code\n#a` costs $5 #b or $6", "b"],
])("the tags of %j", (text, tags) => expect(parseNote(text).tags.join(" ")).toBe(tags));

test.each([
  ["[[A#Part|label]] ![[B.png|100]] [[#Here]] \\[[C]]", ["A", "B.png"]],
  ['[a](A%20b.md#x "t") [b](<B (1).md>) [c](C) [d](https://x.test/D.md)', ["./A b.md", "./B (1).md", "./C"]],
  ["|x|\n|-|\n|[[A\\|label]]|\n\n[^1]: [[B]]", ["A", "B"]],
])("the links of %j", (text, targets) => expect(parseNote(text).targets).toEqual(targets));

test.each([
  ["a:: 1\n**Wake up**:: 06:30\n> b::x\n\n- a:: 2", { a: ["1", "2"], "Wake up": ["06:30"], b: ["x"] }],
  [
    "I ate [meal:: soup (hot)] with (who:: [[Ada]], [[Bo]]).",
    { meal: ["soup (hot)"], who: ["[[Ada]]", "[[Bo]]"] },
  ],
  [
    'a:: 1, 2\nb:: 1,200\nc:: one, two\nd:: "x, y", "z"',
    { a: ["1", "2"], b: ["1,200"], c: ["one, two"], d: ["x, y", "z"] },
  ],
  ["We use std::vector\n`a:: 1` [[b::c]]\n```\nd:: 1\n```\n- [ ] task [e:: 1]", {}],
])("the fields of %j", (text, fields) =>
  expect(Object.fromEntries(parseNote(text).properties)).toEqual(fields),
);

test("a checkbox has its own status, fields and heading", () => {
  const { checkboxes } = parseNote(
    "# Day\n1. [/] Rig [by:: Bo] 📅 2026-01-02 ^rig\n\t- [X] Coil\n- [a](b)\n\n[ ] no",
  );
  expect(checkboxes).toMatchObject([
    {
      text: "Rig",
      status: "/",
      section: "Day",
      blockId: "rig",
      properties: [
        ["by", ["Bo"]],
        ["due", ["2026-01-02"]],
      ],
    },
    { text: "Coil", status: "X" },
  ]);
});

test("the changes of a vault add up to what reading it afresh gives", () => {
  const path = fc.constantFrom("A.md", "B.md", "x/A.md", "x/y/B.md", "z/C.md");
  const text = fc
    .tuple(
      fc.constantFrom("", "---\naliases: [C]\n---\n", "---\naliases: [D]\n---\n"),
      fc.subarray(
        [
          "[[A]]",
          "to:: [[B]]",
          "[[y/B]]",
          "[[C]]",
          "- [ ] [[D]]",
          "on:: 03/04/2026",
          "on:: 13/04/2026",
          "on:: 04/13/2026",
        ],
        { maxLength: 3 },
      ),
    )
    .map(([front, lines]) => front + lines.join("\n\n"));
  const byId = (records) => new Map(records.map((record) => [record.id, record]));
  fc.assert(
    fc.property(fc.array(fc.tuple(path, fc.option(text, { freq: 3 })), { maxLength: 12 }), (edits) => {
      const files = new Map();
      const readAfresh = () => {
        const vault = new Vault({}, new Map());
        for (const file of files.values()) vault.put(file);
        return { vault, stored: byId(vault.takeChanges(() => {}).records) };
      };
      let { vault, stored } = readAfresh();
      for (const [path, text] of edits) {
        if (text === null) files.delete(path);
        else files.set(path, { path, modifiedAt: 1, note: parseNote(text) });
        if (text === null) vault.remove(path);
        else vault.put(files.get(path));
        for (const referrer of vault.takeReferrers()) vault.put(files.get(referrer));
        const { records, removed } = vault.takeChanges(() => {});
        for (const { id } of removed) stored.delete(id);
        for (const record of records) stored.set(record.id, record);
        if (vault.isOutdated) ({ vault, stored } = readAfresh());
      }
      expect(stored).toEqual(readAfresh().stored);
    }),
    { seed: 4, numRuns: 300 },
  );
});
