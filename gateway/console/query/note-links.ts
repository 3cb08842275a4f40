import type { Row } from "@shoal/contracts/queries/replies";

/**
 * Which of the records that a note links to does this link mean? The import has resolved each link already, so
 * this only tells those few apart: by the whole path, else by its end, else by a name or an alias.
 */
export function linkedRecord(target: string, from: string, linked: readonly Row[]): Row | undefined {
  const written = keyOf(target.replace(/^(\.?\/)+/, ""));
  const steps = from.split("/").slice(0, -1);
  for (const step of target.split("/")) {
    if (step === "..") steps.pop();
    else if (step !== "." && step !== "") steps.push(step);
  }
  const relative = keyOf(steps.join("/"));
  const paths = target.startsWith(".") ? [relative, written] : [written, relative];
  const tests = [
    ...paths.map((path) => (row: Row) => keyOf(row.id) === path),
    (row: Row) => keyOf(row.id).endsWith(`/${written}`),
    (row: Row) => [row.name, ...aliasesOf(row)].some((name) => keyOf(name) === written),
  ];
  const shortestFirst = linked.toSorted((a, b) => keyOf(a.id).length - keyOf(b.id).length);
  return tests.map((fits) => shortestFirst.find(fits)).find(Boolean);
}

function aliasesOf({ fields = {} }: Row): string[] {
  return Object.entries(fields).flatMap(([name, shown]) =>
    /^alias(es)?$/i.test(name) && shown ? [shown, ...shown.split(", ")] : [],
  );
}

function keyOf(path = ""): string {
  return path
    .replace(/\.(md|markdown)$/i, "")
    .normalize("NFC")
    .toLowerCase();
}
