import { randomUUID } from "node:crypto";
import type { Dialect, ToolName } from "../../hosts/support/model.ts";

interface Message {
  role: string;
  tool_call_id?: string;
  content?: string | { text?: string }[];
}

interface Request {
  tools?: { function?: { name: string } }[];
  messages: Message[];
}

/**
 * OpenAI's chat completions, streamed, which opencode, Copilot CLI and Qwen Code speak. Each has
 * its own way to name a tool of an MCP server.
 */
export function chatCompletions(mcpName: (server: string, tool: string) => string): Dialect {
  const nameOf = ({ server, tool }: ToolName) => (server ? mcpName(server, tool) : tool);
  return {
    path: "/v1/chat/completions",

    read(body) {
      const { tools = [], messages }: Request = JSON.parse(body);
      const news = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
      return {
        isAside: tools.length === 0,
        news: JSON.stringify(news.filter(({ role }) => role !== "system")),
        offers: (call) => tools.some((tool) => tool.function?.name === nameOf(call)),
        resultOf(call) {
          const content = news.find((message) => message.tool_call_id === call.id)?.content;
          return Array.isArray(content) ? content.map(({ text }) => text).join("\n") : content;
        },
      };
    },

    stream(reply) {
      const id = `chatcmpl-${randomUUID()}`;
      const chunk = {
        type: "message",
        id,
        object: "chat.completion.chunk",
        created: 1,
        model: "scripted",
      };
      const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
      const { said, stop } =
        typeof reply === "string"
          ? { said: { content: reply }, stop: "stop" }
          : {
              said: {
                tool_calls: [
                  {
                    index: 0,
                    id: reply.id,
                    type: "function",
                    function: { name: nameOf(reply), arguments: JSON.stringify(reply.input) },
                  },
                ],
              },
              stop: "tool_calls",
            };
      return [
        {
          ...chunk,
          choices: [{ index: 0, delta: { role: "assistant", ...said }, finish_reason: null }],
        },
        { ...chunk, choices: [{ index: 0, delta: {}, finish_reason: stop }], usage },
      ];
    },
  };
}
