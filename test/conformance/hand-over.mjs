// The suite starts a client for each scenario. This one hands the scenario to the test, whose gateway is the client.
const [test, url] = process.argv.slice(2);
const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: context = "{}" } = process.env;
const body = JSON.stringify({ ...JSON.parse(context), scenario, url });
const response = await fetch(test, { method: "POST", body });
console.error(await response.text());
process.exit(response.ok ? 0 : 1);
