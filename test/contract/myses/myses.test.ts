// Hosted agents. One file, so that one server does for all of them.
import { describe } from "vitest";
import { budgets } from "./budgets.ts";
import { people } from "./people.ts";
import { providers } from "./providers.ts";
import { recovery } from "./recovery.ts";
import { scopes } from "./scopes.ts";
import { setUpStage } from "./stage.ts";
import { states } from "./states.ts";
import { tools } from "./tools.ts";
import { work } from "./work.ts";

setUpStage();

describe("states", states);
describe("providers", providers);
describe("work and answers", work);
describe("budgets", budgets);
describe("tools", tools);
describe("nobody borrows a mysis's scopes", scopes);
describe("people", people);
// Last, since it takes providers out of the config.
describe("recovery", recovery);
