// What the documentation of the SDK's v2 packages leads to: a handler that makes a server for each request.
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";

const inputSchema = z.object({ operation: z.string().optional() });
const handler = createMcpHandler(() => {
  const server = new McpServer({ name: "stock", version: "0" });
  server.registerTool("reply", { inputSchema }, () => ({
    content: [{ type: "text", text: process.env.REPLY ?? "ok" }],
  }));
  return server;
});
createServer(toNodeHandler(handler)).listen(process.argv[2], "127.0.0.1");
