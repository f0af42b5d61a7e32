import assert from "node:assert/strict";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Farhail } from "../support/farhail.ts";
import { send } from "../support/http.ts";
import { PATIENCE_MS } from "../support/process.ts";
import { type Host, TRAIL } from "./host.ts";

const POLL_MS = 20;

interface AgentView {
  project?: string;
  state: string;
  lastToolCall?: string;
}

/** Asks the hub over its socket, with no client process in between. */
export async function listAgents({ home }: Farhail): Promise<AgentView[]> {
  const options = {
    method: "POST",
    headers: { "content-type": "application/json" },
    socketPath: join(home, ".farhail/hub.sock"),
  };
  const response = await send(new URL("http://localhost/v1/agents"), options, "{}");
  return (await json(response)) as AgentView[];
}

/** Waits until the hub shows these agents at work, each with its last prepared call done. */
export async function awaitReports(farhail: Farhail, hosts: Host[]): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  const isDone = ({ state, lastToolCall }: AgentView) =>
    state === "working" && lastToolCall?.endsWith(`${TRAIL}/${TRAIL}`);
  for (;;) {
    const agents = await listAgents(farhail);
    const done = new Set(agents.filter(isDone).map(({ project }) => project));
    if (hosts.every(({ name }) => done.has(name))) return;
    assert(performance.now() < deadline, `the hub shows only ${JSON.stringify(agents)}`);
    await sleep(POLL_MS);
  }
}
