import { expect, test } from "vitest";
import { faultInHeaderMarks } from "./stateless.ts";

const marked = (name: unknown, type = "string") => ({ type, "x-mcp-header": name });
const object = (properties: object) => ({ type: "object", properties });

test.each([
  [
    object({ a: marked("A"), b: object({ c: marked("C", "integer"), d: marked("D", "boolean") }) }),
    undefined,
  ],
  [object({ "x-mcp-header": { type: "string" }, a: { default: marked("") } }), undefined],
  [object({ default: marked("") }), '"" is no header\'s name'],
  [object({ a: marked("A\r\nB") }), '"A\\r\\nB" is no header\'s name'],
  [object({ a: marked(7) }), "7 is no header's name"],
  [object({ a: marked("Zone"), b: marked("zone") }), "zone is used twice"],
  [object({ a: marked("A", "number") }), "A is not on a string, an integer or a boolean"],
  [marked("A"), expect.stringContaining("properties alone")],
  [object({ a: { items: object({ b: marked("B") }) } }), expect.stringContaining("properties alone")],
  [{ oneOf: [object({ a: marked("A") })] }, expect.stringContaining("properties alone")],
  [{ $defs: { a: marked("A") } }, expect.stringContaining("properties alone")],
])("the fault in the x-mcp-header of %j is %j", (schema, fault) => {
  expect(faultInHeaderMarks(schema)).toEqual(fault);
});
