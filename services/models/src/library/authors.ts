// Each person has a library of their own, on top of the built-in models. Its events' streams start with their name.
import { OWNER_PERSON } from "@shoal/contracts";

export function streamOf(stream: string, author: string): string {
  return author === OWNER_PERSON ? stream : `${author}/${stream}`;
}

export function authorOfStream(stream: string): string {
  return /^([^:/]+)\//.exec(stream)?.[1] ?? OWNER_PERSON;
}
