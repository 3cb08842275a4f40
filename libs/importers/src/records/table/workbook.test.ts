import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { readFiles } from "../../../../../test/support/read-files.ts";

const cellOf = (value, address: string) => {
  if (typeof value === "string") return `<c r="${address}" t="inlineStr"><is><t>${value}</t></is></c>`;
  return `<c r="${address}" s="${value.style ?? (value.day ? 1 : 0)}"><v>${value.day ?? value.number ?? value}</v></c>`;
};
const rowsOf = (rows: unknown[][]) =>
  rows
    .map(
      (row, y) =>
        `<row r="${y + 1}">${row.map((value, x) => cellOf(value, "ABCD"[x] + (y + 1))).join("")}</row>`,
    )
    .join("");

const FORMATS = [
  [9, 0.155, "15.5"],
  ["00000", 2134, "02134"],
  ["000\\-00\\-0000", 12345678, "012-34-5678"],
  ["#,##0.00\\ &quot;€&quot;", 1234.567, "1234.567"],
  ["0&quot;%&quot;", 7, "7"],
  ["[$-407]d/\\ mmmm\\ yyyy;@", 45730, "2025-03-14"],
  [31, 45730, "2025-03-14"],
  [20, 0.75, "18:00:00"],
  ["[h]:mm", 1.5, "36:00:00"],
];
const idOf = ([format], at: number) => (typeof format === "number" ? format : 164 + at);
const STYLES = `<styleSheet>
  <numFmts>${FORMATS.map(([code], at) => `<numFmt numFmtId="${164 + at}" formatCode="${code}"/>`).join("")}</numFmts>
  <cellStyleXfs><xf numFmtId="9"/></cellStyleXfs>
  <cellXfs>${[0, 14, ...FORMATS.map(idOf)].map((id) => `<xf numFmtId="${id}"/>`).join("")}</cellXfs></styleSheet>`;

function read(sheets: Record<string, string>, options = {}) {
  const names = Object.keys(sheets);
  const relation = (id: string, type: string) =>
    `<Relationship Id="${id}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/${type}" Target="${id}.xml"/>`;
  const parts = {
    "workbook.xml": `<workbook><sheets>${names.map((name) => `<sheet name="${name}" r:id="${name}"/>`).join("")}</sheets></workbook>`,
    "_rels/workbook.xml.rels": `<Relationships>${relation("styles", "styles")}${names.map((name) => relation(name, "worksheet")).join("")}</Relationships>`,
    "styles.xml": STYLES,
    ...Object.fromEntries(
      names.map((name) => [`${name}.xml`, `<worksheet><sheetData>${sheets[name]}</sheetData></worksheet>`]),
    ),
  };
  const zip = zipSync(
    Object.fromEntries(Object.entries(parts).map(([path, xml]) => [`xl/${path}`, Buffer.from(xml)])),
  );
  return readFiles({ "boats.xlsx": Buffer.from(zip) }, { type: "boat", ...options });
}

const header = ["name", "zip", "tons", "built"];
const fleet = {
  About: rowsOf([["Made by"], ["the harbour office"]]),
  North: rowsOf([["Fleet"], [], header, ["Möwe", "02134", 0.1 + 0.2, { day: 44283 }]]),
  South: rowsOf([header, ["Tern", "94110", 1.234, { day: 43771.5 }]]),
};

test("the sheets with the same columns are one table, with values as the spreadsheet shows them", async () => {
  const { records, warnings, sources } = await read(fleet);
  expect(records).toMatchObject([
    { name: "Möwe", fields: { zip: ["02134"], tons: ["0.3"], built: ["2021-03-28"] } },
    { name: "Tern", fields: { tons: ["1.234"], built: ["2019-11-02T12:00:00"] } },
  ]);
  expect(sources[0].workspace).toBe("boats");
  expect(warnings).toContain('The sheet "About" has other columns');
});

test.each(FORMATS.map((each, at) => [...each, at + 2]))(
  "the format %s makes %d %s",
  async (_, number, text, style) => {
    const { records } = await read({
      Only: rowsOf([
        ["name", "value"],
        ["Tern", { number, style }],
      ]),
    });
    expect(records).toMatchObject([{ fields: { value: [text] } }]);
  },
);

test("one sheet can be chosen", async () => {
  expect((await read(fleet, { table: "south" })).records).toMatchObject([{ name: "Tern" }]);
  expect((await read(fleet, { table: "West" })).warnings).toContain('one of "About", "North", "South"');
});

test("a workbook that would take all memory is refused", async () => {
  const stray = `${fleet.South}<row r="1048576">${cellOf(1, "XFD1048576")}</row>`;
  expect((await read({ stray })).warnings).toContain("Delete stray cells");
  expect((await read({ padded: " ".repeat(40 * 2 ** 20) })).warnings).toContain("It unpacks to more than");
});
