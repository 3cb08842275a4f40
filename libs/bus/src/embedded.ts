import { EventEmitter } from "node:events";
import { type Bus, BusError, type RequestOptions, type Responder } from "./bus.ts";
import { awaitReply, InFlight } from "./waiting.ts";

/**
 * The bus of a single process: values pass by reference. With `freeze`, as in the tests, each is frozen on its way,
 * so that code which changes one fails at once.
 */
export function embeddedBus({ freeze = false } = {}): Bus {
  const carry = <Value>(value: Value): Value => (freeze ? deepFreeze(value) : value);
  const responders = new Map<string, Responder<never>[]>();
  const listeners = new EventEmitter().setMaxListeners(0);
  let turn = 0;

  return {
    distributed: false,

    request<Reply>(subject: string, message: unknown, options: RequestOptions) {
      const group = responders.get(subject) ?? [];
      const responder = group[turn++ % group.length];
      if (!responder) return Promise.reject(new BusError("no_responder"));
      // The controller is passed as the context, so that its `signal` is created only if the responder reads it.
      const controller = new AbortController();
      const send = (): Promise<Reply> =>
        responder(carry(message) as never, controller).then(carry) as Promise<Reply>;
      return awaitReply(send, options, () => controller.abort());
    },

    serve(subject, responder) {
      const inFlight = new InFlight();
      const member: Responder<never> = (message, context) => inFlight.track(responder(message, context));
      responders.set(subject, [...(responders.get(subject) ?? []), member]);
      return () => {
        const others = responders.get(subject)?.filter((other) => other !== member) ?? [];
        if (others.length > 0) responders.set(subject, others);
        else responders.delete(subject);
        return inFlight.settled();
      };
    },

    publish(subject, message) {
      queueMicrotask(() => listeners.emit(subject, carry(message)));
    },

    subscribe(subject, listener) {
      listeners.on(subject, listener);
      return () => listeners.off(subject, listener);
    },

    flush: async () => {},
    close: async () => void listeners.removeAllListeners(),
  };
}

function deepFreeze<Value>(value: Value): Value {
  // Without recursion, since a caller's input may be nested to any depth.
  const reached = new Set<unknown>([value]);
  for (const each of reached) {
    if (typeof each !== "object" || each === null) continue;
    for (const part of Object.values(Object.freeze(each))) reached.add(part);
  }
  return value;
}
