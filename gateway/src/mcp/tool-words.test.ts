import { expect, test } from "vitest";
import { termsOf, wordsOf } from "./tool-words.ts";

const termsIn = (text: string) => new Set(wordsOf(text).flatMap(termsOf));

test.each([
  ["mkdir", "create_directory", 2],
  ["a new ticket", "createIssue", 2],
  ["open a web page", "browser_navigate", 2],
  ["Removing the folders", "delete-directory", 2],
  ["delete directory", "delete-directory", 4],
  ["the weather in a town", "Create a file in the folder", 0],
])("%s has so many terms in common with %s: %i", (query, tool, count) => {
  expect([...termsIn(query)].filter((term) => termsIn(tool).has(term))).toHaveLength(count);
});
