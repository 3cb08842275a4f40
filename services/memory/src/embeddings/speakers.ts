import type { SearchScope } from "../search/index/scope.ts";
import { termsIn } from "../search/text/words.ts";

const NAME = /(\p{Lu}[\p{L}\p{M}]+)(['’]s)?/gu;

/**
 * Replaces the names of a scope's speakers with "I" and "my". People speak of themselves in the first person, so
 * the name would only draw a query towards the messages that address them. Ranking by words favours the speaker.
 */
export function inFirstPerson(query: string, scope: SearchScope): string {
  return query.replace(NAME, (whole, name: string, possessive?: string) => {
    const [term] = termsIn(name);
    if (term === undefined || scope.speakersCalled(term).length === 0) return whole;
    return possessive ? "my" : "I";
  });
}
