import { rejects } from "node:assert/strict";
import { appendFile, rm, truncate } from "node:fs/promises";
import { join } from "node:path";
import { type Farhail, setUpFarhail } from "../../support/farhail.ts";
import { run, which } from "../../support/process.ts";
import type { Scope } from "../../support/scope.ts";
import { startServe } from "../../support/serve.ts";
import { type Host, installHooks, quoted, type Step, startHost, TRAIL } from "../host.ts";
import { startHub } from "../hub.ts";
import { awaitReports } from "../roster.ts";
import { compare, type Measure, milliseconds, type Row } from "../sampling.ts";

const ROUNDS = 15;
const USUAL_BYTES = 1e3;
const OUTPUTS = { "1 KB": USUAL_BYTES, "1 MB": 1e6 };
const TRANSCRIPTS = { tiny: 0, "500 MB": 5e8 };

/** What the hooks before and after one tool call take together, in the middle of a turn. */
export const hook: Measure = async (scope, ntfy) => {
  const hub = await setUpFarhail(scope, ntfy);
  await startHub(hub);
  const remote = await connectTo(scope, ntfy, hub);
  return [
    ...(await scope.nested((inner) => paired(inner, hub, hub, "hub's machine"))),
    ...(await scope.nested((inner) => paired(inner, hub, remote, "connected machine"))),
    await scope.nested((inner) => unpaired(inner, ntfy)),
  ];
};

async function paired(scope: Scope, hub: Farhail, own: Farhail, place: string): Promise<Row[]> {
  const machine = await installHooks(own);
  const rows: Row[] = [];
  for (const [transcript, transcriptBytes] of Object.entries(TRANSCRIPTS)) {
    const host = await startHost(scope, machine, `${own.topic.slice(0, 8)}-${transcriptBytes}`);
    // The file is sparse. It grows in mid-turn, so a hook that read only this turn's part would show.
    if (transcriptBytes > 0) await truncate(host.transcript, transcriptBytes);
    await appendFile(host.transcript, "\n{}\n");
    for (const [output, bytes] of Object.entries(OUTPUTS)) {
      const situation = `${place}, ${transcript} transcript, ${output} output`;
      rows.push(await timeCalls(host, situation, bytes));
      await awaitReports(hub, [host]);
    }
  }
  return rows;
}

async function unpaired(scope: Scope, ntfy: URL): Promise<Row> {
  const farhail = await setUpWithoutPhone(scope, ntfy);
  const host = await startHost(scope, await installHooks(farhail), "unpaired");
  const row = await timeCalls(host, "no phone and no hub", USUAL_BYTES);
  await rejects(run(farhail.command("hub", "status")), /status: 3\n/, "a hook started a hub");
  return row;
}

async function timeCalls(host: Host, situation: string, outputBytes: number): Promise<Row> {
  const hooks = await host.prepareCalls(outputBytes);
  const idle = hooks.map(({ input }) => ({ command: quoted(which("true")), input }));
  const time = (steps: Step[]) => async () => (await milliseconds(() => host.run(steps))) / TRAIL;
  return compare(
    "ms",
    ROUNDS,
    { name: `Hooks of one tool call, ${situation}`, sample: time(hooks) },
    { name: "`true` for each hook (the driver's floor)", sample: time(idle) },
  );
}

async function connectTo(scope: Scope, ntfy: URL, hub: Farhail): Promise<Farhail> {
  const { url, token } = await startServe(scope, hub);
  const remote = await setUpWithoutPhone(scope, ntfy);
  await run(remote.command("connect", url.origin), Buffer.from(token));
  // This ends the machine's monitor, which is detached.
  scope.defer(() => run(remote.command("connect", "--off")));
  return remote;
}

async function setUpWithoutPhone(scope: Scope, ntfy: URL): Promise<Farhail> {
  const farhail = await setUpFarhail(scope, ntfy);
  await rm(join(farhail.home, ".farhail/config.json"));
  return farhail;
}
