import { setTimeout } from "node:timers/promises";
import { busClient } from "@shoal/bus";
import { hasScope, type Notice, noticeSubject, systemCaller } from "@shoal/contracts";
import { type Surface, surfaces } from "@shoal/surfaces";
import { LRUCache } from "lru-cache";
import { jsonDigest } from "../../digest.ts";
import { notification } from "../../protocol/json-rpc.ts";
import type { ListKind } from "../../protocol/listing.ts";
import type { Hub } from "../hub.ts";
import { digestOfResource } from "../resources.ts";
import type { Listener, Listeners } from "./listeners.ts";

/** A burst of writes costs one check. */
const DEBOUNCE_MS = 200;
/** Makes up for a lost notice, and for an upstream session that ended. */
const SWEEP_MS = 30_000;

/**
 * Tells listeners what changed. A notice says only that a space's log grew, so what they watch
 * is read again, and compared.
 */
export function watchChanges(hub: Hub, listeners: Listeners): { greet(listener: Listener): void } {
  const { bus, upstreams, logger } = hub;
  const promptDigests = new LRUCache<string, string>({ max: 10_000 });
  const announcedTeams = new Set<string>();
  /** The checks that are running, and whether each must run again. */
  const checks = new Map<string, { again: boolean }>();

  async function checkResources(surface: Surface, listener: Listener): Promise<void> {
    const subscriptions = listener.subscriptions();
    for (const [uri, known] of [...subscriptions]) {
      const found = listener.view.findResource(uri);
      if (!found || !("surface" in found) || found.surface !== surface) continue;
      const digest = await digestOfResource(found, busClient(bus, listener.view.caller)).catch(() => known);
      if (digest === known || !subscriptions.has(uri)) continue;
      subscriptions.set(uri, digest);
      listener.tell(notification("notifications/resources/updated", { uri }));
    }
  }

  async function checkPrompts(surface: Surface, space: string): Promise<void> {
    if (typeof surface.prompts !== "function") return;
    // Each person has prompts of their own.
    for (const person of new Set([...listeners.in(space)].map(({ view }) => view.caller.person))) {
      const key = `${surface.service} ${space} ${person ?? ""}`;
      const known = promptDigests.get(key);
      const call = busClient(bus, { ...systemCaller(space), person });
      const digest = await surface.prompts(call).then(jsonDigest, () => known);
      promptDigests.set(key, digest);
      if (known === undefined || digest === known) continue;
      for (const listener of listeners.in(space)) {
        const { surfaces: shown, caller } = listener.view;
        if (
          caller.person === person &&
          shown.includes(surface) &&
          hasScope(caller, `${surface.service}:read`)
        )
          listChanged(listener, "prompts");
      }
    }
  }

  /** Once the first person has joined, the owner's tools list the arguments that are for teams. */
  async function checkTeam(space: string): Promise<void> {
    if (!listeners.has(space) || !(await hub.teams.includes({ space })) || announcedTeams.has(space)) return;
    announcedTeams.add(space);
    for (const listener of listeners.in(space))
      if (listener.view.caller.person === undefined) listChanged(listener, "tools");
  }

  async function check(surface: Surface, space: string): Promise<void> {
    const key = `${surface.service} ${space}`;
    const running = checks.get(key);
    const state = running ?? { again: true };
    state.again = true;
    if (running) return;
    checks.set(key, state);
    while (state.again) {
      state.again = false;
      await checkPrompts(surface, space);
      for (const listener of listeners.in(space)) await checkResources(surface, listener);
      await setTimeout(DEBOUNCE_MS);
    }
    checks.delete(key);
  }

  function recheck(surface: Surface, space: string): void {
    if (listeners.has(space))
      check(surface, space).catch((err) => logger.error({ err }, "change check failed"));
  }

  function catchUp(listener: Listener): void {
    const { session, view } = listener;
    const uris = [...listener.subscriptions().keys()];
    for (const surface of view.surfaces)
      if (uris.length > 0 || typeof surface.prompts === "function") recheck(surface, session.space);
    for (const uri of uris) {
      const found = view.findResource(uri);
      if (found && "server" in found) void upstreams.renewSubscription(session, found);
    }
  }

  for (const surface of surfaces)
    bus.subscribe<Notice>(noticeSubject(surface.service), ({ space }) => recheck(surface, space));
  bus.subscribe<Notice>(noticeSubject("access"), ({ space }) => {
    checkTeam(space).catch((err) => logger.error({ err }, "change check failed"));
  });
  upstreams.onListChange((server, kinds) => {
    for (const listener of listeners.all())
      if (listener.view.reaches(server)) for (const kind of kinds) listChanged(listener, kind);
  });
  setInterval(() => listeners.all().forEach(catchUp), SWEEP_MS).unref();

  return { greet: catchUp };
}

function listChanged(listener: Listener, kind: ListKind): void {
  listener.tell(notification(`notifications/${kind}/list_changed`));
}
