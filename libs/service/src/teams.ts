import { type Bus, busClient } from "@shoal/bus";
import { type Caller, OWNER_PERSON, personOf, ShoalError, systemCaller } from "@shoal/contracts";

/** Tells whether a caller has company. An owner who is alone shares nothing by default, and is told nothing of teams. */
export class Teams {
  /** A space that has had people never goes back. */
  readonly #spacesWithPeople = new Set<string>();

  constructor(private readonly bus: Bus) {}

  /** False while the access service does not answer, so that nothing is shared on a guess. */
  async includes(caller: Pick<Caller, "space" | "person">, signal?: AbortSignal): Promise<boolean> {
    const { space } = caller;
    if (personOf(caller) !== OWNER_PERSON || this.#spacesWithPeople.has(space)) return true;
    const call = busClient(this.bus, systemCaller(space));
    const reply = await call("access_has_people", {}, { signal }).catch((error) => {
      if (!(error instanceof ShoalError)) throw error;
    });
    if (reply?.has_people) this.#spacesWithPeople.add(space);
    return reply?.has_people === true;
  }
}
