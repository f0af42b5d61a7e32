// What the tests of Copilot CLI, Qwen Code and Gemini CLI, started as usual, have in common.

import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Desk } from "../../hosts/support/desk.ts";
import { type AgentView, eventually } from "../../hosts/support/machine.ts";
import { titled } from "../../hosts/support/steps.ts";
import { type Message, saying } from "../../support/phone.ts";

/** Waits until this is the state of the only agent. */
export function assertState({ farhail }: Desk, state: string): Promise<void> {
  return eventually(async () => {
    const agents = await farhail.json<AgentView[]>("agents");
    assert.deepEqual(
      agents.map((agent) => agent.state),
      [state],
    );
  });
}

/** Waits for an alert that has `text`, and offers no way to answer. */
export async function takeAlert({ phone }: Desk, text: string): Promise<Message> {
  const alert = await phone.take((it) => titled(/at the desk/i)(it) && saying(text)(it));
  assert.doesNotMatch(JSON.stringify(alert.actions ?? []), /Allow/);
  return alert;
}

/** Sends `/stop`, and waits until it is in force. */
export async function stop({ phone }: Desk): Promise<void> {
  await phone.type("/stop");
  await phone.take(saying("⏹"));
}

/** For a host whose turn only the model can end. `command` would otherwise run unasked. */
export async function stopByRefusal(desk: Desk, command: string): Promise<void> {
  await stop(desk);
  // The first refusal must not lift the stop.
  assert.match(await desk.shell(command), /has stopped you/);
  assert.match(await desk.shell("touch stopped"), /has stopped you/);
  assert(!desk.projectHas("stopped"), "a command ran after the stop");
  await desk.model.say("I have stopped");
  await desk.cliShows(/idle for .*, stopped/, "agents");
  await desk.phone.type("Go on after all");
  assert.match(await desk.model.hear(), /Go on after all/);
  assert.doesNotMatch(await desk.shell(command), /has stopped you/);
}

/** Writes to the agent in mid-turn, and has it call a tool until the model is told. */
export async function writeMidTurn(desk: Desk, call: () => Promise<unknown>): Promise<void> {
  await desk.phone.type("Mind the tests");
  await eventually(async () => {
    await call();
    assert.match(await desk.model.hear(), /Mind the tests/);
  });
}

export async function failTurn({ model, phone }: Desk): Promise<void> {
  await model.fail(400, { type: "invalid_request_error", message: "The request is odd" });
  const card = await phone.take(titled(/Stopped by an error/));
  assert.match(`${card.message}`, /The request is odd/);
}

/** An agent that has exited leaves the list, while one that has died stays in it. */
export function assertExited({ farhail }: Desk): Promise<void> {
  return eventually(async () => assert.deepEqual(await farhail.json("agents"), []));
}

/** Points the hooks in a settings file at a farhail that is not there. */
export async function loseFarhail({ farhail }: Desk, settings: string): Promise<void> {
  const path = join(farhail.home, settings);
  const text = await readFile(path, "utf8");
  await writeFile(
    path,
    text.replaceAll(farhail.command().file, join(farhail.home, "moved/farhail")),
  );
}
