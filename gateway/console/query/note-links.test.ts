import { expect, test } from "vitest";
import { linkedRecord } from "./note-links.ts";

const linked = [
  { id: "Boats/Old/Tern.md", name: "Tern" },
  { id: "Birds/Tern.md", name: "Tern" },
  { id: "Log/Plan.md", name: "Plan" },
  { id: "Plan.md", name: "Plan", fields: { aliases: "Roadmap, Course" } },
  { id: "x7Ab", name: "Harbour office" },
];

test.each([
  ["old/tern", "Boats/Old/Tern.md"],
  ["Tern", "Birds/Tern.md"],
  ["./../Birds/Tern.md", "Birds/Tern.md"],
  ["Plan", "Plan.md"],
  ["./Plan.md", "Log/Plan.md"],
  ["course", "Plan.md"],
  ["Harbour office", "x7Ab"],
  ["ern", undefined],
])("in Log/Monday.md, a link to %s leads to %s", (target, id) => {
  expect(linkedRecord(target, "Log/Monday.md", linked)?.id).toBe(id);
});
