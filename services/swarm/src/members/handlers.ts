import { randomUUID } from "node:crypto";
import { type Config, loadConfig, servesSpace } from "@shoal/config";
import {
  type Caller,
  failure,
  hasScope,
  OWNER,
  OWNER_PERSON,
  personOf,
  requireScope,
  ShoalError,
} from "@shoal/contracts";
import type { MysisSettings, Sender } from "@shoal/contracts/swarm/events";
import type { MemberView } from "@shoal/contracts/swarm/operations";
import { heldScopes, outsideTheSwarm, personScope, writerScopes } from "@shoal/contracts/swarm/scopes";
import { isoTime } from "@shoal/contracts/time";
import type { Call, HandlersOf } from "@shoal/service";
import type { SwarmContext } from "../context.ts";
import { Credentials, masked } from "../credentials.ts";
import { requireHeldToolsExist } from "../runs/held-tools.ts";
import { mission } from "../transcripts/queries.ts";
import { type Budgets, budgetOf } from "./budget.ts";
import { covers, WITHHELD } from "./clearance.ts";
import { configure, create, erase, remove, renew, start, stop } from "./commands.ts";
import { type Operator, unknownMember } from "./decide.ts";
import { grantFor } from "./grant.ts";
import { isCommanderToken, isMysisToken, requireCommander } from "./identities.ts";
import { isMysis, isPresent, type Member, needsOf, spentBy } from "./member.ts";
import { membersById, membersNamed, roster, spentBySwarm } from "./queries.ts";

type Names = "create" | "configure" | "start" | "stop" | "delete" | "erase" | "renew" | "status" | "join";

export function memberHandlers(context: SwarmContext): HandlersOf<`swarm_${Names}`> {
  const { store, config, configFile, identities, latestConfig, providers, secret } = context;
  const { swarm } = config;
  // The gateway mounts a server as soon as the file names it, so the file is read afresh.
  const grant = (toolsets: string[], { caller }: Call): MysisSettings["grant"] =>
    grantFor(toolsets, caller, loadConfig(configFile).mcpServers);

  async function show(change: Promise<Sender>, { space, caller }: Call): Promise<MemberView> {
    const { id } = await change;
    const [member] = await membersById(store.db, space, [id]);
    if (member && isPresent(member)) return viewOf(member, swarm, caller);
    throw new ShoalError(unknownMember(id).refused);
  }

  function rateLimitedUntil({ state, settings }: Member): string | undefined {
    return state === "running" && settings ? isoTime(providers.pausedUntil(settings.provider)) : undefined;
  }

  return {
    async swarm_create(
      { name, provider, toolsets = ["default"], instructions = "", held_tools, ...rest },
      call,
    ) {
      const settings = {
        ...rest,
        heldTools: held_tools,
        instructions: new Credentials(secret, call.space).seal(instructions),
        provider: chooseProvider(provider, loadConfig(configFile), call.space),
        toolsets,
        grant: grant(toolsets, operator(call)),
      };
      await identities.requireUnmarked(name, call);
      const mysis = { id: randomUUID(), name, settings, maxMyses: swarm.maxMyses };
      await requireHeldToolsExist(context, call.space, mysis, held_tools);
      return show(store.execute(create, mysis, call), call);
    },

    async swarm_configure({ mysis, held_tools, ...given }, call) {
      if (held_tools) requireCommander(call.caller);
      if (given.provider) chooseProvider(given.provider, loadConfig(configFile), call.space);
      const { instructions, toolsets } = given;
      const changes = {
        ...given,
        ...(held_tools && { heldTools: held_tools }),
        ...(instructions && { instructions: new Credentials(secret, call.space).seal(instructions) }),
        ...(toolsets && { grant: grant(toolsets, call) }),
      };
      const [member] = held_tools ? await membersNamed(store.db, call.space, [mysis]) : [];
      // The command refuses anyone else.
      if (member && isMysis(member) && covers(writerScopes(call.caller), needsOf(member))) {
        const changed = { ...member, settings: { ...member.settings, ...changes } };
        await requireHeldToolsExist(context, call.space, changed, held_tools);
      }
      return show(
        store.execute(configure, { mysis, changes, scopes: writerScopes(call.caller) }, operator(call)),
        call,
      );
    },

    swarm_start: ({ mysis }, call) =>
      show(
        store.execute(start, { mysis, budgets: swarm, scopes: writerScopes(call.caller) }, operator(call)),
        call,
      ),
    swarm_stop: (input, call) =>
      show(store.execute(stop, { ...input, ...operatorOf(call) }, operator(call)), call),
    swarm_delete: ({ mysis }, call) =>
      store.execute(
        remove,
        {
          mysis,
          tokenId: call.caller.tokenId,
          isCommander: isCommanderToken(call.caller),
          ...operatorOf(call),
        },
        operator(call),
      ),
    swarm_renew(_, call) {
      // The swarm's budget is everyone's, and limits what the owner pays.
      if (call.caller.person) requireScope(call.caller, "admin");
      return store.execute(renew, { scopes: heldScopes(call.caller) }, operator(call));
    },
    swarm_erase: ({ id }, call) => store.execute(erase, id.toLowerCase(), call),
    swarm_join: ({ name }, call) => identities.join(name, call),

    swarm_status: identities.reading(async (_, { space, caller }) => {
      const needed = [
        ...(isMysisToken(caller) ? outsideTheSwarm(caller.scopes) : []),
        personScope(personOf(caller)),
      ];
      const [present, newest, spent] = await Promise.all([
        roster(store.db, space),
        mission(store.db, space, needed),
        spentBySwarm(store.db, space),
      ]);
      return {
        members: present.map((member) => ({
          ...viewOf(member, swarm, caller),
          rate_limited_until: rateLimitedUntil(member),
        })),
        max_myses: swarm.maxMyses,
        providers: providersOf(latestConfig(), space),
        mission: newest && masked(newest),
        budget: swarm.swarmBudget,
        spent,
      };
    }),
  };
}

/** Anyone but a mysis, which could otherwise multiply itself or renew its own budget. */
function operator(call: Call): Call {
  if (!isMysisToken(call.caller) && !call.caller.tools) return call;
  throw failure("forbidden", "operator_only", "Only the operator may manage myses.");
}

function operatorOf({ caller }: Call): Operator {
  return { person: personOf(caller), isAdmin: hasScope(caller, "admin") };
}

function providersOf({ providers }: Config, space: string): string[] {
  return Object.entries(providers).flatMap(([name, provider]) =>
    servesSpace(provider, space) ? [name] : [],
  );
}

function chooseProvider(given: string | undefined, config: Config, space: string): string {
  const names = providersOf(config, space);
  const name =
    given ??
    names.find((each) => each === config.swarm.defaultProvider) ??
    (names.length === 1 ? names[0] : undefined);
  if (name !== undefined && names.includes(name)) return name;
  const cause =
    name === undefined ? "A mysis needs a provider." : `There is no provider ${name} for this space.`;
  const remedy =
    names.length > 0
      ? `Name one of: ${names.join(", ")}.`
      : space !== OWNER.space
        ? `The operator adds ${space} to a provider's spaces in the config file.`
        : 'Add one to the config file, by default ~/.config/shoal/config.yaml, for example: providers: { local: { kind: openai-compatible, endpoint: "http://127.0.0.1:11434/v1", model: qwen3 } }';
  throw failure("invalid", "unknown_provider", `${cause} ${remedy}`);
}

function viewOf(member: Member, budgets: Budgets, caller: Caller): MemberView {
  const { id, name, state, reason, settings, turn, unread } = member;
  // An error may quote what the mysis saw.
  const reveal = covers(writerScopes(caller), needsOf(member)) ? masked : () => WITHHELD;
  return {
    id,
    name,
    person: member.person === OWNER_PERSON ? undefined : member.person,
    kind: settings ? "hosted" : "outside",
    state: state as MemberView["state"],
    ...(reason && (state === "errored" ? { last_error: reveal(reason) } : { parked: reason })),
    provider: settings?.provider,
    model: settings?.model,
    instructions: settings ? reveal(settings.instructions) : undefined,
    toolsets: settings?.toolsets,
    held_tools: settings?.heldTools,
    waits_for: turn?.held?.isReleased === false ? turn.held.gate : undefined,
    unread,
    budget: isMysis(member) ? budgetOf(member, budgets) : undefined,
    spent: spentBy(member),
    usage: { turns: member.turns, input_tokens: member.inputTokens, output_tokens: member.outputTokens },
    created_at: isoTime(member.createdAt),
    active_at: isoTime(member.activeAt),
  };
}
