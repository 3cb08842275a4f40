import { launch } from "../../support/launch.ts";
import { compare } from "../harness/measure.ts";
import { BRIDGES, STATELESS_SERVER, STOCK_SERVER, startPeer, startStockServer } from "../harness/peers.ts";
import { repeater } from "../harness/repeater.ts";
import { printTable, type Scenario } from "../harness/scenario.ts";
import { type LoadSession, openLoadSession } from "../harness/session.ts";

const args = { operation: "list_models" };

export default {
  about:
    "`list_models` with 32 callers. Embedded: beside a stock SDK server with the same reply. Cluster: beside that server behind a bridge. Then both speak the stateless revision.",
  async run({ mode }) {
    const shoal = await launch({ mode });
    const session = await openLoadSession(shoal.url, shoal.ownerToken);
    const REPLY = await session.tool("mental_models", args);
    const expected = JSON.stringify(REPLY);
    const calling = (target: LoadSession, tool: string) => repeater(target, tool, args, expected);

    const peers =
      mode === "embedded"
        ? {
            "stock SDK, SSE": await startStockServer({ REPLY }),
            "stock SDK, JSON": await startStockServer({ REPLY, FRAMING: "json" }),
          }
        : {
            supergateway: await BRIDGES.supergateway(STOCK_SERVER, { REPLY }),
            "mcp-proxy": await BRIDGES["mcp-proxy"](STOCK_SERVER, { REPLY }),
          };
    const contenders = {
      [`Shoal, ${mode}`]: calling(session, "mental_models"),
      [`Shoal, ${mode}, stateless`]: calling(
        await openLoadSession(shoal.url, shoal.ownerToken, "/mcp", "stateless"),
        "mental_models",
      ),
    };
    for (const [name, { url }] of Object.entries(peers))
      contenders[name] = calling(await openLoadSession(url), "reply");

    printTable(await compare(contenders));

    const statelessPeer = await startPeer((port) => [STATELESS_SERVER, port], { REPLY });
    const stateless = (url: string, token?: string) => openLoadSession(url, token, "/mcp", "stateless");
    printTable(
      await compare({
        [`Shoal, ${mode}, stateless`]: calling(await stateless(shoal.url, shoal.ownerToken), "mental_models"),
        "stock SDK v2, stateless": calling(await stateless(statelessPeer.url), "reply"),
      }),
    );
    const started = [...Object.values(peers), statelessPeer];
    await Promise.all([shoal.stop(), ...started.map(({ child }) => child.stop())]);
  },
} satisfies Scenario;
