import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { listen } from "../../support/http.ts";
import { PATIENCE_MS } from "../../support/process.ts";
import type { Scope } from "../../support/scope.ts";

export const DUMMY_KEY = "not-a-key-00000000000000000000";

export interface ToolName {
  /** The MCP server, unless the tool is the host's own. */
  server?: string;
  tool: string;
}

export interface Call extends ToolName {
  id: string;
  input: object;
}

export interface StreamEvent {
  type: string;
  [field: string]: unknown;
}

/** What a host has sent to its model. */
export interface Prompt {
  /** Titles, suggestions and the like, which are no part of the conversation. */
  isAside: boolean;
  /** All that the model has been told since it last spoke, as JSON. */
  news: string;
  offers(tool: ToolName): boolean;
  resultOf(call: Call): string | undefined;
}

/** One vendor's API. */
export interface Dialect {
  path: string;
  read(body: string): Prompt;
  stream(reply: Call | string): StreamEvent[];
}

interface Turn {
  prompt: Prompt;
  body: string;
  response: ServerResponse;
}

/** A model that the test speaks for. Each request waits until the test replies to it. */
export class Model {
  readonly url: URL;
  readonly #dialect: Dialect;
  readonly #waiting: Turn[] = [];
  readonly #arrivals = new EventEmitter();
  #calls = 0;

  private constructor(url: URL, dialect: Dialect) {
    this.url = url;
    this.#dialect = dialect;
  }

  static async start(scope: Scope, dialect: Dialect): Promise<Model> {
    const server = createServer();
    scope.defer(() => server.close().closeAllConnections());
    const model = new Model(await listen(server), dialect);
    server.on("request", async (request, response) => {
      const body = await text(request).catch(() => "");
      if (body && request.url?.split("?")[0] === dialect.path) model.#receive(body, response);
      else response.writeHead(404).end();
    });
    return model;
  }

  /** Waits to be prompted, and returns what is new in the prompt. */
  async hear(): Promise<string> {
    return (await this.#current()).prompt.news;
  }

  /** Waits to be prompted, and tells whether `words` are anywhere in the conversation. */
  async recalls(words: string): Promise<boolean> {
    return (await this.#current()).body.includes(words);
  }

  /** Waits for a prompt that has `words`. The host must hang up on any that comes before it. */
  async skipTo(words: string): Promise<void> {
    while (!(await this.hear()).includes(words)) {
      const { prompt, response } = await this.#take();
      if (response.closed) continue;
      await once(response, "close", { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() =>
        assert.fail(`the host still waits for an answer to ${prompt.news}`),
      );
    }
  }

  async isOffered(tool: string, server?: string): Promise<boolean> {
    return (await this.#current()).prompt.offers({ server, tool });
  }

  /** Ends the turn. */
  async say(message: string): Promise<void> {
    this.#reply((await this.#take()).response, message);
  }

  /** Answers with an error of the API's. */
  async fail(status: number, error: object, headers: Record<string, string> = {}): Promise<void> {
    const { response } = await this.#take();
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(JSON.stringify({ type: "error", error }));
  }

  /** Calls a tool that the host has offered, and does not wait for a result. */
  async begin(tool: string, input: object, server?: string): Promise<Call> {
    const call = { id: `call_${++this.#calls}`, server, tool, input };
    const { prompt, response } = await this.#take();
    assert(prompt.offers(call), `the model was not offered ${tool}`);
    this.#reply(response, call);
    return call;
  }

  /** Calls a tool that the host has offered, and returns the result that the model is shown. */
  async call(tool: string, input: object, server?: string): Promise<string> {
    const call = await this.begin(tool, input, server);
    const next = (await this.#current()).prompt;
    return next.resultOf(call) ?? assert.fail(`no result of ${tool} in ${next.news}`);
  }

  #receive(body: string, response: ServerResponse): void {
    const prompt = this.#dialect.read(body);
    if (prompt.isAside) {
      this.#reply(response, "Aside");
    } else {
      this.#waiting.push({ prompt, body, response });
      this.#arrivals.emit("prompt");
    }
  }

  async #current(): Promise<Turn> {
    while (!this.#waiting[0]) {
      await once(this.#arrivals, "prompt", { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() =>
        assert.fail("the host never prompted its model"),
      );
    }
    return this.#waiting[0];
  }

  async #take(): Promise<Turn> {
    const turn = await this.#current();
    this.#waiting.shift();
    return turn;
  }

  #reply(response: ServerResponse, reply: Call | string): void {
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of this.#dialect.stream(reply)) {
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  }
}
