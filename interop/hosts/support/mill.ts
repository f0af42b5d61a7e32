// An MCP server whose one tool puts a form to the person, and returns the answer as JSON.

import { createInterface } from "node:readline";

const FORM = {
  message: "Your order",
  requestedSchema: {
    type: "object",
    properties: {
      flour: { type: "string", title: "Which flour", enum: ["rye", "spelt"] },
      sacks: { type: "integer", title: "How many sacks" },
    },
    required: ["flour", "sacks"],
  },
};

function send(message: object): void {
  console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
}

for await (const line of createInterface(process.stdin)) {
  const { id, method, params, result } = JSON.parse(line);
  if (method === "initialize") {
    const { protocolVersion } = params;
    const serverInfo = { name: "mill", version: "1" };
    send({ id, result: { protocolVersion, serverInfo, capabilities: { tools: {} } } });
  } else if (method === "tools/list") {
    send({ id, result: { tools: [{ name: "order", inputSchema: { type: "object" } }] } });
  } else if (method === "tools/call") {
    // The form takes the call's id, so the answer to it names the call.
    send({ id, method: "elicitation/create", params: FORM });
  } else if (result) {
    send({ id, result: { content: [{ type: "text", text: JSON.stringify(result) }] } });
  } else if (id !== undefined) {
    send({ id, error: { code: -32601, message: "Method not found" } });
  }
}
