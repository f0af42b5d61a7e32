import type { Dialect, ToolName } from "../../hosts/support/model.ts";

/** With a model named, Gemini CLI does not ask another one which to use. */
export const GEMINI_MODEL = "gemini-2.5-pro";

interface Part {
  functionResponse?: { id?: string; response: { output?: string; error?: string } };
}

interface Request {
  tools?: { functionDeclarations?: { name: string }[] }[];
  contents: { role: string; parts: Part[] }[];
}

function nameOf({ server, tool }: ToolName): string {
  return server ? `mcp_${server}_${tool}` : tool;
}

/** Google's Gemini API, which Gemini CLI speaks. */
export const GOOGLE: Dialect = {
  path: `/v1beta/models/${GEMINI_MODEL}:streamGenerateContent`,

  read(body) {
    const { tools = [], contents }: Request = JSON.parse(body);
    const declared = tools.flatMap((tool) => tool.functionDeclarations ?? []);
    const news = contents.slice(contents.findLastIndex(({ role }) => role === "model") + 1);
    return {
      isAside: declared.length === 0,
      news: JSON.stringify(news),
      offers: (call) => declared.some(({ name }) => name === nameOf(call)),
      resultOf(call) {
        const results = news.flatMap(({ parts }) => parts).map((part) => part.functionResponse);
        const response = results.find((result) => result?.id?.endsWith(call.id))?.response;
        return response?.output ?? response?.error;
      },
    };
  },

  stream(reply) {
    const part =
      typeof reply === "string"
        ? { text: reply }
        : { functionCall: { id: reply.id, name: nameOf(reply), args: reply.input } };
    return [
      {
        type: "message",
        candidates: [{ index: 0, content: { role: "model", parts: [part] }, finishReason: "STOP" }],
        usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
      },
    ];
  },
};
