import type { Client } from "@shoal/contracts";
import { type Fields, resultOf } from "../protocol/json-rpc.ts";
import type { PreferenceChange } from "../protocol/peers.ts";
import type { SessionPreferences } from "../protocol/preferences.ts";
import type { ClientView } from "./client-view.ts";
import type { Exchange } from "./exchange.ts";
import type { Hub } from "./hub.ts";
import { relay } from "./relay.ts";

/** What the handlers of resources, prompts and completion can do for one request. */
export class RequestContext {
  constructor(
    private readonly hub: Hub,
    private readonly exchange: Exchange,
    readonly call: Client,
  ) {}

  get view(): ClientView {
    return this.exchange.view;
  }

  get teams(): Hub["teams"] {
    return this.hub.teams;
  }

  get preferred(): SessionPreferences | undefined {
    return this.hub.preferences.of(this.exchange.session.id);
  }

  async relay(server: string, renamed: Fields): Promise<Fields> {
    return resultOf(await relay(this.hub, this.exchange, server, renamed));
  }

  async prefer(change: PreferenceChange): Promise<Fields> {
    this.hub.peers.tell("preferred", this.exchange.session.id, change);
    await this.hub.peers.flush();
    return {};
  }
}
