import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { jsonl } from "../../../../../test/support/histories.ts";
import { readFiles } from "../../../../../test/support/read-files.ts";
import { judgeDates } from "./dates.ts";
import { parseDelimited } from "./delimited.ts";
import { judgeNumbers } from "./numbers.ts";

const read = (text: string | Buffer, options = {}, name = "boats.csv") =>
  readFiles({ [name]: text }, { type: "boat", ...options });
const columnOf = (texts: string[]) => ({ name: "c", values: texts.map((text) => ({ text, where: "" })) });

/** How the values of one column are read, or the message if they are not. */
async function column(values: string[], options = {}, delimiter = ",") {
  const rows = values.map((value, at) => `row ${at}${delimiter}"${value}"`);
  const { records, warnings } = await read([`name${delimiter}c`, ...rows].join("\n"), options);
  return records.length > 0 ? records.map(({ fields }) => fields.c[0]) : warnings;
}

describe("the same table, however it was saved", () => {
  const clean = "name,zip,tons,built\nMöwe,02134,1250.5,2021-03-28\nTern,94110,8,2019-11-02\n";
  const expected = [
    ["Möwe", "02134", "1250.5", "2021-03-28"],
    ["Tern", "94110", "8", "2019-11-02"],
  ].map(([name, zip, tons, built]) => ({
    id: `boat:${name}`,
    name,
    tags: ["boat"],
    fields: { zip: [zip], tons: [tons], built: [built] },
  }));
  const objects = expected.map(({ name, fields }) => ({ ...fields, name, tons: Number(fields.tons[0]) }));

  test.each([
    ["clean", clean],
    ["by Excel", `\uFEFF${clean.replaceAll("\n", ",\r\n")},,,,\r\n`],
    ["as Unicode text", Buffer.from(`\uFEFF${clean.replaceAll(",", "\t")}`, "utf16le")],
    ["on an old Mac", clean.replaceAll("\n", "\r").normalize("NFD")],
    ["in Germany", "sep=;\nname;zip;tons;built\nMöwe;02134;1.250,5;28.03.2021\nTern;94110;8;02.11.2019"],
    [
      "in America",
      'name, zip, tons, built\nMöwe, 02134, "1,250.5", 3/28/2021\nTern, 94110, 8, "Nov 2, 2019"',
    ],
    ["as a report", `Fleet,,,\n,,,\n# Exported today\n${clean}\nTotal,,1258.5,\n`],
    ["with units and groups", `Boat,,Size,\n${clean.replace("\n", "\n,,t,\n")}`],
    ["with a group's name over each column", `Boat,Boat,Size,Size\n${clean}`],
    ["from a chat", `\`\`\`csv\n${clean}\`\`\`\n`],
    ["as JSON", JSON.stringify(objects, null, 2)],
    ["as JSON in a wrapper", JSON.stringify({ count: 2, boats: objects })],
    ["as JSON from a chat", `\`\`\`json\n${JSON.stringify(objects, null, 2)}\n\`\`\`\n`, "boats.json"],
    ["as JSONL", jsonl(...objects)],
    ["in Excel's default encoding", Buffer.from(clean, "latin1")],
    ["by a bank", `"Konto:","DE02"\n"Saldo:","1258.50"\n\n\n${clean}\nErstellt am 3. Mai 2025\n`],
    ["page by page", clean.replace("\nTern", "\nname,zip,tons,built\nTern")],
    ["with totals in any language", `${clean}Samtals,,1258.5,\n`],
    ["with totals that have no label", `${clean},,1258.5,\n`],
    ["with subtotals", `${clean.replace("\nTern", "\n小計,,1250.5,\nTern")}小計,,8,\n合計,,1258.5,`],
    ["as JSON beside an empty list", JSON.stringify({ results: objects, errors: [] })],
    ["as JSON two levels down", JSON.stringify({ data: { items: objects, page: { next: null } } })],
    [
      "as JSON lists",
      JSON.stringify({
        values: clean
          .trim()
          .split("\n")
          .map((line) => line.split(",")),
      }),
    ],
    [
      "as JSON columns",
      JSON.stringify(
        Object.fromEntries(Object.keys(objects[0]).map((key) => [key, objects.flatMap((each) => each[key])])),
      ),
    ],
  ])("%s", async (_name, text, file = "boats.csv") => {
    const { records, sources } = await read(text, {}, file);
    expect(records).toEqual(expected);
    expect(sources).toMatchObject([{ workspace: "boats", partial: false }]);
  });
});

test("legacy encodings are found and named, and UTF-8 is never taken for one", async () => {
  const names = async (bytes: Buffer, options = {}) =>
    (await read(bytes, options)).records.map(({ name }) => name);
  const russian = Buffer.from("e8ecff3be3eef0eee40ac8e2e0ed3bcceef1eae2e0", "hex");
  expect((await read("name\nTern")).warnings).toBe("");
  expect(await names(Buffer.from("name\nTern", "utf16le"))).toEqual(["Tern"]);
  expect(await names(russian)).toEqual(["Иван"]);
  expect((await read(russian)).warnings).toContain("read as windows-1251");
  expect(await names(Buffer.from("name\n£5 note", "latin1"))).toEqual(["£5 note"]);
  expect(await names(Buffer.from("name\n£ukasz", "latin1"), { encoding: "windows-1250" })).toEqual([
    "Łukasz",
  ]);
  expect(await read("name\nTern \uFFFD")).toMatchObject({ records: [{ name: "Tern \uFFFD" }], warnings: "" });
  expect((await names(Buffer.from(`name\n${"a".repeat(300_000)}\nMöwe`, "latin1")))[1]).toBe("Möwe");
});

describe("the shape of a table", () => {
  const rowsOf = (text: string) =>
    parseDelimited(text).rows.map(({ cells }) => [...cells.values()].join("|"));

  test.each([
    ["Name;Preis, netto\nTee;1,5", ["Tee|1,5"]],
    ["name,tags\nTern,a;b;c\nSkua,d;e;f", ["Tern|a;b;c", "Skua|d;e;f"]],
    [
      '"Konto";"DE02"\n"Inhaber";"Mara"\n\n\nTag;Betrag\n13.03.2026;1,5\n14.03.2026;7',
      ["13.03.2026|1,5", "14.03.2026|7"],
    ],
    [
      "Konto;DE02\nName;Mara\nBIC;X\nStand;1,5\nTag;Wer;Was;Betrag\n13.03.26;A;B;1,5\n14.03.26;C;D;7",
      ["13.03.26|A|B|1,5", "14.03.26|C|D|7"],
    ],
    [
      "Mara,mara@example.test,2025-03-14,12.5\nIvo,ivo@example.test,2025-03-15,3",
      ["Mara|mara@example.test|2025-03-14|12.5", "Ivo|ivo@example.test|2025-03-15|3"],
    ],
    ["was;Einheit;Betrag\nTee;EUR;1,5\nBrot;EUR;2\nSumme;EUR;3,5", ["Tee|EUR|1,5", "Brot|EUR|2"]],
    ['"Account","123"\n"Owner","Mara"\n\nname,port\nTern,Oslo', ["Tern|Oslo"]],
    ["Konto:;DE02\nInhaber:;Mara\n\nBoot;Hafen\nTern;Oslo", ["Tern|Oslo"]],
    ["port,2023,2024\nOslo,5,7", ["Oslo|5|7"]],
    ["port,1,2,3\nOslo,5,7,9", ["Oslo|5|7|9"]],
    ["boat,tons\nTern,5\n\nSkua,unknown\nAuk,7", ["Tern|5", "Skua|unknown", "Auk|7"]],
    ["boat,tons\nTern,1\nSkua,2\nAuk,3", ["Tern|1", "Skua|2", "Auk|3"]],
    [
      "boat,crew,tons\nTern,1,5\nSkua,2,9\nGull,3,11\nAuk,6,25",
      ["Tern|1|5", "Skua|2|9", "Gull|3|11", "Auk|6|25"],
    ],
    ["item,amount\nRope,1250.55\nTar,8\nRefund,1258.55", ["Rope|1250.55", "Tar|8", "Refund|1258.55"]],
    [
      "boat,port,crew,tons\nTern,Oslo,1,5\nSkua,Oslo,2,9\nAuk,,3,14",
      ["Tern|Oslo|1|5", "Skua|Oslo|2|9", "Auk|3|14"],
    ],
    ["no,boat,tons\n7,Tern,1\n9,Skua,2\n,Auk,3", ["7|Tern|1", "9|Skua|2", "Auk|3"]],
    ["boat,tons\nTern,1\nSkua,2\nSumme,3", ["Tern|1", "Skua|2"]],
    ["firm,wells\nShell,1\nEni,2\nTotal,9", ["Shell|1", "Eni|2", "Total|9"]],
  ])("%j", (text, rows) => {
    expect(rowsOf(text)).toEqual(rows);
  });

  test("a table of text alone keeps its first line as a row, or says that it took it for the header", () => {
    expect(rowsOf("Tern,Oslo,sail\nSkua,Oslo,motor\nAuk,Bergen,sail")).toHaveLength(3);
    const unclear = "Tern,Oslo\nSkua,Bergen";
    expect(parseDelimited(unclear).notices).toEqual([expect.stringMatching(/line 1 .*"Tern".*--no-header/)]);
    expect(parseDelimited(unclear, { header: true })).toMatchObject({
      columns: ["Tern", "Oslo"],
      notices: [],
    });
    expect(parseDelimited(unclear, { header: false })).toMatchObject({ rows: { length: 2 }, notices: [] });
    expect(parseDelimited("Fleet\nTern,Oslo,5\nSkua,Bergen,7", { header: false }).rows).toHaveLength(2);
    expect(parseDelimited("boat,tons\nTern,5").notices).toEqual([]);
  });

  test("the notice about totals names the option that says otherwise", async () => {
    const imported = async (text: string, options = {}) => {
      const { records, warnings } = await read(`firm,wells\nShell,1\nEni,2\n${text}`, options);
      return [records.length, warnings];
    };
    expect(await imported("Total,3")).toEqual([2, expect.stringMatching(/line 4 .* --no-totals/s)]);
    expect(await imported("Total,3", { totals: false })).toEqual([3, ""]);
    expect(await imported("Samtals,3")).toEqual([3, expect.stringMatching(/line 4 .* --totals/)]);
    expect(await imported("Samtals,3", { totals: true })).toEqual([
      2,
      expect.stringMatching(/line 4 holds totals/),
    ]);
  });

  test("no row of a plain table is taken for a title, a header or totals in silence", () => {
    const cell = fc.constantFrom("", "a", "b c", "1", "2", "3", "1999", "2.5", "2025-03-14");
    const rows = fc.array(fc.tuple(fc.constantFrom("Tern", "Skua", "7"), cell, cell), {
      minLength: 1,
      maxLength: 6,
    });
    const property = fc.property(rows, (cells) => {
      expect(parseDelimited(["boat,x,y", ...cells].join("\n")).rows).toHaveLength(cells.length);
    });
    fc.assert(property, { seed: 3, numRuns: 2000 });
  });

  test("rows keyed by id are rows, and several lists have to be chosen among", async () => {
    const ids = async (value: object, options = {}) => {
      const { records, warnings } = await read(JSON.stringify(value), options, "boats.json");
      return records.length > 0 ? records.map(({ id }) => id) : warnings;
    };
    expect(await ids({ a7: { name: "Tern" }, b8: { name: "Skua" } })).toEqual(["boat:a7", "boat:b8"]);
    expect(await ids({ results: [], errors: [{ message: "bad key" }] })).toContain("It has no rows");
    expect(
      await ids({ data: [{ name: "Tern" }], links: { self: { href: "a" }, next: { href: "b" } } }),
    ).toEqual(["boat:Tern"]);
    const two = { data: { boats: [{ name: "Tern" }] }, ports: [{ name: "Oslo" }] };
    expect(await ids(two)).toContain('Give --table one of "data.boats", "ports"');
    const lists = [
      ["firm", "wells"],
      ["Shell", 1],
      ["Eni", 2],
      ["Total", 3],
    ];
    expect(await ids(lists, { totals: false })).toContain("boat:Total");
    expect(await ids([{ name: "Tern" }], { totals: false })).toContain("take no --header");
    expect(await ids(two, { table: "ports" })).toEqual(["boat:Oslo"]);
    expect(await ids({ name: "Tern", crew: [{ name: "Ada" }] })).toEqual(["boat:Tern"]);
  });
});

describe("dates", () => {
  test.each(["14.03.25", "14. Mrz 25", "14-mars-25", "2025年3月14日", "14MAR2025", "Fri, 14 Mar 2025"])(
    "%s",
    async (text) => {
      expect(await column([text])).toEqual(["2025-03-14"]);
    },
  );

  test.each("en-US en-GB de fr es pt it nl sv da fi pl cs hu ru uk el tr ja ko zh".split(" "))(
    "as %s writes them",
    (locale) => {
      const days = Array.from({ length: 12 }, (_, month) => new Date(Date.UTC(2025, month, 14)));
      for (const dateStyle of ["long", "medium"] as const) {
        const written = days.map((day) => day.toLocaleDateString(locale, { dateStyle, timeZone: "UTC" }));
        expect(written.map((text) => judgeDates(columnOf(written), {})?.respell?.(text) ?? text)).toEqual(
          days.map((day) => day.toJSON().slice(0, 10)),
        );
      }
    },
  );

  test("what does not convert is reported", async () => {
    expect((await read("name,c\na,2025-03-14\nb,2025-03-15\nc,soon")).warnings).toContain(
      '"soon" (line 4) is not a date',
    );
    expect((await read("name,c\na,13.3.26")).warnings).toContain("add --date-order");
    expect(await column(["13.3.26"], { dateOrder: "dmy" })).toEqual(["2026-03-13"]);
    expect(await column(["1 listopada 2025", "2 maja 2025"])).toEqual(["2025-11-01", "2025-05-02"]);
    expect(await column(["1 listopada 2025"])).toContain("depends on the language");
  });

  test("a date that could be either way round is never guessed", async () => {
    const dates = ["03/04/2025", "1/2/2025 3:05 PM"];
    expect(await column(dates)).toMatch(/"03\/04\/2025" \(line 2\) is ambiguous.*--date-order/);
    expect(await column(dates, { dateOrder: "dmy" })).toEqual(["2025-04-03", "2025-02-01T15:05"]);
    expect(await column([...dates, "12/31/99"])).toEqual(["2025-03-04", "2025-01-02T15:05", "1999-12-31"]);
    expect(await column(["13/01/2025", "01/13/2025"])).toContain("Write the dates one way");
    expect(await column(["13/01/2025"], { dateOrder: "mdy" })).toContain("does not fit --date-order mdy");
  });

  test("a column is read as it was written, or not at all", () => {
    const days = fc.array(fc.date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true }), {
      minLength: 1,
      maxLength: 3,
    });
    const property = fc.property(
      days,
      fc.constantFrom("$3/$2/$1", "$2/$3/$1", "$3.$2.$1", "$1/$2/$3"),
      (dates, form) => {
        const iso = dates.map((date) => date.toISOString().slice(0, 10));
        const written = iso.map((day) => day.replace(/(.+)-(.+)-(.+)/, form));
        const { doubt, respell } = judgeDates(columnOf(written), {});
        if (!doubt) expect(written.map(respell)).toEqual(iso);
      },
    );
    fc.assert(property, { seed: 3, numRuns: 500 });
  });
});

describe("numbers", () => {
  test.each([
    [
      ["$1,200.50", "($3)", "$.5", "n/a"],
      ["1200.50", "-3", "0.5", "n/a"],
    ],
    [
      ["1.5E+03", "−2", "１２"],
      ["1500", "-2", "12"],
    ],
    [
      ["1,5", "2"],
      ["1.5", "2"],
    ],
    [
      ["CHF 1'200.50", "CHF -3"],
      ["1200.50", "-3"],
    ],
    [
      ["+1 200,50 zł", "-3,00 zł"],
      ["1200.50", "-3.00"],
    ],
    [
      ["12.00 DR", "5.00 CR"],
      ["-12.00", "5.00"],
    ],
  ])("%j is %j", async (values, expected) => {
    expect(await column(values)).toEqual(expected);
  });

  test.each([
    [["00501", "10001"]],
    [["1.10", "1.2.10"]],
    [["10.100.200.100"]],
    [["555 123 456"]],
    [["12345678901234567890", "12E3"]],
    [["$5", "€5"]],
    [["+4912345678", "+3312345678"]],
    [["PHP 8", "PHP 7.4"]],
    [["5 kg", "A4"]],
    [["94110-", "02134-1234", "94110-1234"]],
  ])("%j stays as it is", async (values) => {
    expect(await column(values)).toEqual(values);
  });

  test("1.234 between semicolons is never guessed", async () => {
    expect(await column(["1.234"], {}, ";")).toContain("could be 1.234 or 1234");
    expect(await column(["1.234"], { decimal: "comma" }, ";")).toEqual(["1234"]);
  });

  test("a column is read as it was written, or not at all", () => {
    const numbers = fc.array(
      fc.integer().map((number) => number / 1000),
      { minLength: 1, maxLength: 3 },
    );
    const property = fc.property(
      numbers,
      fc.constantFrom("en-US", "de-DE", "de-CH", "en-IN"),
      (values, locale) => {
        const written = values.map((value) => value.toLocaleString(locale));
        const { doubt, respell } = judgeNumbers(columnOf(written), undefined);
        if (!doubt) expect(written.map(respell).map(Number)).toEqual(values);
      },
    );
    fc.assert(property, { seed: 3, numRuns: 500 });
  });
});

test("any cells survive quoting, with any separator", () => {
  const cell = fc
    .string({ unit: fc.constantFrom("a", '"', ",", ";", "\t", "\n", "|", "é") })
    .map((text) => `<${text}>`);
  const rows = fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 5 });
  const property = fc.property(rows, fc.constantFrom(",", ";", "\t"), (cells, delimiter) => {
    const lines = cells.map((row) => row.map((text) => `"${text.replaceAll('"', '""')}"`).join(delimiter));
    const table = parseDelimited([`a${delimiter}b`, ...lines].join("\n"));
    expect(table.rows.map((row) => [...row.cells.values()].flat())).toEqual(cells);
  });
  fc.assert(property, { seed: 3 });
});

test("a name or title column names the record, else the first; an id keeps it through a renaming", async () => {
  const named = async (text: string) => (await read(text)).records.map(({ id, name }) => `${id} ${name}`);
  expect(await named("ID,Title\n7,Tern")).toEqual(["boat:7 Tern"]);
  expect(await named("title,Name\nDr,Tern")).toEqual(["boat:Tern Tern"]);
  expect(await named("hull,mast\nred,1\nred,2")).toEqual(["boat:red red", "boat:red (2) red"]);
  expect(await named("name\tport\tmast\nTern\t\t2")).toEqual(["boat:Tern Tern"]);
});

test("JSON keeps long numbers, lists and nested objects", async () => {
  const text =
    '[{"name":"Tern","serial":12345678901234567891,"crew":["Ada",null],"port":{"city":"Oslo"},"sold":null}]';
  const [{ fields }] = (await read(text, {}, "boats.json")).records;
  expect(fields).toEqual({ serial: ["12345678901234567891"], crew: ["Ada"], "port.city": ["Oslo"] });
});

test("what cannot be read is named, and never looks deleted", async () => {
  expect((await read("name,port\nTern,Oslo,Norway\nSkua,Bergen")).records[0]).toMatchObject({
    id: "boat:Tern",
    skipped: expect.stringContaining("line 2: It has 3 cells"),
  });
  expect((await read('{"name":"Tern"}\n{"name":', {}, "boats.jsonl")).sources[0].partial).toBe(true);
  for (const [text, message] of [
    ['name,port\nTern,"Oslo\nSkua,Bergen', "A quote in line 2 is not closed"],
    ['[{"name":"Tern"},{"na', "The file ends before its list does"],
    ["name,port\n", "It has no rows"],
  ])
    expect(await read(text)).toMatchObject({ sources: [], warnings: expect.stringContaining(message) });
});

test("files for one workspace go as one source", async () => {
  const files = { "a.csv": "name\nTern", "b.csv": "name\nTern" };
  const { sources } = await readFiles(files, { type: "boat", workspace: "fleet" });
  expect(sources).toMatchObject([
    { workspace: "fleet", records: [{ id: "boat:Tern" }, { id: "boat:Tern (2)" }] },
  ]);
});
