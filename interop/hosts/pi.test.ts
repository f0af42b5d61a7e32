import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { asking, editOf, saying } from "../support/phone.ts";
import { setUpDesk } from "./support/desk.ts";
import { PI } from "./support/hosts.ts";
import {
  allowCommand,
  askHuman,
  continueFromPhone,
  finishTurn,
  refuseCommands,
} from "./support/steps.ts";

describe("pi with -p", () => {
  it("asks, obeys the phone, reports the end of its turn and exits", async (t) => {
    const desk = await setUpDesk(t, PI);
    await desk.cli("away");
    const exit = desk.headless("-p", "Ship it");
    await askHuman(desk);
    await allowCommand(desk);
    await refuseCommands(desk);
    await finishTurn(desk, "It is shipped");
    assert.match(await exit, /It is shipped/);
  });
});

describe("pi in a terminal", () => {
  it("obeys the phone, and continues on a reply to the end of its turn", async (t) => {
    const desk = await setUpDesk(t, PI);
    await desk.cli("away");
    await desk.interactive("Ship it");
    await askHuman(desk);
    await allowCommand(desk);
    await refuseCommands(desk);
    await continueFromPhone(desk);
  });

  it("is still one agent after /new", async (t) => {
    const desk = await setUpDesk(t, PI);
    await desk.cli("away");
    const terminal = await desk.interactive("Ship it");
    await askHuman(desk);
    await finishTurn(desk, "It is shipped");
    await terminal.submit("/new ");
    await terminal.shows(/New session started/);
    await terminal.submit("Ship another");
    await askHuman(desk);
    await continueFromPhone(desk);
  });

  it("takes an approval at the desk, and closes the card", async (t) => {
    const desk = await setUpDesk(t, PI);
    await desk.cli("away");
    const terminal = await desk.interactive("Ship it");
    const result = desk.shell("touch allowed");
    const card = await desk.phone.take(asking("touch allowed"));
    await terminal.accept(/Allow bash\?/);
    await result;
    assert(desk.projectHas("allowed"));
    assert.match((await desk.phone.take(editOf(card))).message ?? "", /at the desk/);
  });

  it("sends the text after /ping", async (t) => {
    const desk = await setUpDesk(t, PI);
    const terminal = await desk.interactive();
    await terminal.shows(/farhail/);
    await terminal.submit("/ping --lunch is ready");
    await desk.phone.take(saying("--lunch is ready"));
  });
});
