import { type Bus, busClient } from "@shoal/bus";
import { OWNER_PERSON, ShoalError, systemCaller } from "@shoal/contracts";
import type { Viewer } from "../catalogue/visibility.ts";

/** Tells whether a viewer has company. What the owner saves while alone stays private when others join. */
export class Teams {
  /** A space that has had people never goes back. */
  readonly #spacesWithPeople = new Set<string>();

  constructor(private readonly bus: Bus) {}

  /** False while the access service does not answer, so that nothing is shared on a guess. */
  async includes({ space, person }: Viewer): Promise<boolean> {
    if (person !== OWNER_PERSON || this.#spacesWithPeople.has(space)) return true;
    const reply = await busClient(this.bus, systemCaller(space))("access_has_people", {}).catch((error) => {
      if (!(error instanceof ShoalError)) throw error;
    });
    if (reply?.has_people) this.#spacesWithPeople.add(space);
    return reply?.has_people === true;
  }
}
