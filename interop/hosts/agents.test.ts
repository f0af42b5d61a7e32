import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { saying } from "../support/phone.ts";
import { addDesk, type Desk, type Host } from "./support/desk.ts";
import { CLAUDE_CODE, CODEX, PI } from "./support/hosts.ts";
import {
  type AgentView,
  connectMachine,
  eventually,
  type Machine,
  setUpMachine,
} from "./support/machine.ts";
import { allowLongCommand, askForLongCommand, hostProcess, titled } from "./support/steps.ts";

const SETTINGS = { hooks: { stallAfter: "3s" } };
const PROJECTS = ["shop", "blog", "wiki", "ledger", "manual"] as const;

type States = Record<(typeof PROJECTS)[number], string>;

function all(state: string): States {
  return { shop: state, blog: state, wiki: state, ledger: state, manual: state };
}

async function startAgent(machine: Machine, host: Host, project: string) {
  const desk = await addDesk(machine, host, project);
  await desk.git("init", "--initial-branch", "main");
  await desk.write("notes.txt", `Notes on the ${project}\n`);
  const terminal = await desk.startTurn(`Tidy the ${project}`);
  await desk.model.hear();
  return { ...desk, name: project, pid: await hostProcess(desk, terminal) };
}

/** Waits until `farhail agents` and `/agents` both show these states. */
async function assertStates({ farhail, phone }: Machine, expected: States): Promise<void> {
  await eventually(async () => {
    const agents = await farhail.json<AgentView[]>("agents");
    assert.deepEqual(
      agents.map(({ project, state, task }) => [project, state, task]).sort(),
      PROJECTS.map((project) => [project, expected[project], `Tidy the ${project}`]).sort(),
    );
    await phone.type("/agents");
    const list = `${(await phone.take(saying("\n\n5. "))).message}`;
    for (const project of PROJECTS) {
      assert.match(list, new RegExp(`^\\d\\. ${project} \\(main\\).*: ${expected[project]} `, "m"));
    }
  });
}

async function assertDiff({ phone }: Machine, project: string): Promise<void> {
  await phone.type(`/diff ${project}`);
  const diff = await phone.take(titled(new RegExp(`diff of ${project}`)));
  assert.deepEqual(diff.message?.match(/Notes on the \w+/g), [`Notes on the ${project}`]);
}

async function release(desk: Desk): Promise<void> {
  await desk.write("release", "");
}

describe("Five agents on two machines", () => {
  it("show their true states, and /diff and /stop reach the right one", async (t) => {
    const hub = await setUpMachine(t, SETTINGS);
    const laptop = await connectMachine(hub, SETTINGS);
    const { phone } = hub;
    const shop = await startAgent(hub, CLAUDE_CODE, "shop");
    const blog = await startAgent(hub, CODEX, "blog");
    const wiki = await startAgent(hub, PI, "wiki");
    const ledger = await startAgent(laptop, CLAUDE_CODE, "ledger");
    const manual = await startAgent(laptop, CODEX, "manual");
    const agents = [shop, blog, wiki, ledger, manual];
    await hub.cli("away");

    // No model has answered yet.
    for (const { name } of agents) await phone.take(titled(new RegExp(`${name}.*Stalled`)));
    await assertStates(hub, all("stalled"));

    const asked = [];
    for (const agent of agents) asked.push({ agent, card: await askForLongCommand(agent) });
    await assertStates(hub, all("waiting"));

    // A call that outlasts `stallAfter` is no stall.
    for (const { agent, card } of asked) await allowLongCommand(agent, card);
    await assertStates(hub, all("working"));

    await assertDiff(hub, "blog");
    await assertDiff(hub, "ledger");

    await phone.type("/stop ledger");
    assert.match(`${(await phone.take(saying("⏹"))).message}`, /^⏹ ledger /);
    await release(ledger);
    await assertStates(hub, { ...all("working"), ledger: "idle" });
    await phone.type("/stop blog");
    await phone.take(saying("⏹ blog "));
    await release(shop);
    await shop.model.say("The shop is tidy");
    await release(wiki);
    process.kill(manual.pid, "SIGKILL");
    await phone.take(titled(/manual.*Died/));
    const mixed = { ...all("idle"), wiki: "stalled", manual: "ended" };
    await assertStates(hub, mixed);

    await wiki.model.say("The wiki is tidy");
    await assertStates(hub, { ...mixed, wiki: "idle" });
    for (const { name, pid } of [shop, blog, wiki, ledger]) {
      process.kill(pid, "SIGKILL");
      await phone.take(titled(new RegExp(`${name}.*Died`)));
    }
    await assertStates(hub, all("ended"));
  });
});
