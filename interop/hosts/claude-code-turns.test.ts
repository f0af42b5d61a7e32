// What Claude Code does between and around its turns, and what the phone hears of it.

import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { saying } from "../support/phone.ts";
import { type Desk, setUpDesk } from "./support/desk.ts";
import { CLAUDE_CODE } from "./support/hosts.ts";
import type { AgentView } from "./support/machine.ts";
import {
  awaitTools,
  finishTurn,
  LONG_COMMAND,
  tap,
  titled,
  writeLongCommand,
} from "./support/steps.ts";

/** Messages keep their order, so anything that was sent earlier would come first. */
async function assertNextNotice({ phone, model }: Desk, lastMessage: string): Promise<void> {
  await model.say(lastMessage);
  const next = await phone.take(titled(/Finished|Paused|Stopped|Closed|Died|waiting/));
  assert.match(`${next.title}\n${next.message}`, new RegExp(`Finished.*\\n[^]*${lastMessage}`));
}

describe("Claude Code's turns", () => {
  it("is one agent after /clear, and gets a reply to its message", async (t) => {
    const desk = await setUpDesk(t, CLAUDE_CODE);
    const terminal = await desk.startTurn("Ship it");
    await awaitTools(desk, () => desk.shell("pwd"));
    await desk.model.say("It is shipped");
    await desk.cliShows(/idle/, "agents");
    await terminal.submit("/clear");
    await terminal.shows(/^(?!.*It is shipped)/s);
    await terminal.submit("Ship another");
    await desk.model.call("notify_human", { message: "The other is on its way" }, "farhail");
    await desk.phone.take(saying("The other is on its way"));
    await desk.model.say("Both are shipped");
    await desk.cliShows(/idle.*\n *Task: Ship another/, "agents");
    const agents = await desk.farhail.json<AgentView[]>("agents");
    assert.equal(agents.length, 1, JSON.stringify(agents));
    await desk.phone.type("Tell the customer");
    assert.match(await desk.model.hear(), /Tell the customer/);
  });

  it("gives one alert for a job in the background, and none for /compact", async (t) => {
    const desk = await setUpDesk(t, CLAUDE_CODE);
    await writeLongCommand(desk);
    await desk.cli("away");
    const terminal = await desk.startTurn("Build it");
    await Promise.all([
      desk.model.call("Bash", { command: LONG_COMMAND, run_in_background: true }),
      tap(desk, LONG_COMMAND, "Allow"),
    ]);
    await desk.model.say("The build has begun");
    await desk.cliShows(/working.*in the background/, "agents");
    await desk.write("release", "");
    await assertNextNotice(desk, "The build has passed");

    await terminal.submit("/compact");
    await desk.model.say("<summary>The user wanted a build.</summary>");
    await terminal.shows(/Compacted/);
    await desk.phone.type("Now ship it");
    await assertNextNotice(desk, "It is shipped");
  });

  it("is idle after Esc in mid-turn, and still takes a reply", async (t) => {
    const desk = await setUpDesk(t, CLAUDE_CODE);
    await desk.cli("away");
    const terminal = await desk.startTurn("Ship it");
    await desk.shell("pwd");
    await desk.cliShows(/working/, "agents");
    await terminal.press("Escape");
    await desk.cliShows(/idle/, "agents");
    await desk.model.say("The host has hung up on this answer");
    await desk.phone.type("Carry on");
    assert.match(await desk.model.hear(), /Carry on/);
    await finishTurn(desk, "It is shipped");
  });
});
