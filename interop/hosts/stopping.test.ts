import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { editOf, type Message, saying } from "../support/phone.ts";
import { type Desk, setUpDesk } from "./support/desk.ts";
import { CLAUDE_CODE, CODEX, EXEC, PI } from "./support/hosts.ts";
import {
  allowLongCommand,
  askForLongCommand,
  finishTurn,
  LONG_COMMAND,
  replyTo,
  tap,
} from "./support/steps.ts";

const COUNTED = "echo run >> runs";

/** Sends `/stop`, and returns the first receipt. */
async function stop({ phone }: Desk): Promise<Message> {
  await phone.type("/stop");
  return phone.take(saying("⏹"));
}

async function goOn({ phone, model }: Desk, words: string): Promise<void> {
  await phone.type(words);
  // Codex may have told its model of the stop just before it was interrupted.
  await model.skipTo(words);
}

for (const host of [CLAUDE_CODE, CODEX, PI]) {
  describe(`Stopping ${host.name}`, () => {
    it("starts no further call, says what still runs, and goes on at a reply", async (t) => {
      const desk = await setUpDesk(t, host);
      const { phone, model } = desk;
      async function awaitStopped(receipt: Message): Promise<void> {
        let latest = receipt;
        while (!latest.message?.includes("has stopped. Reply to go on.")) {
          latest = await phone.take(editOf(receipt));
        }
        await desk.cliShows(/idle for .*, stopped/, "agents");
      }
      await desk.cli("away");
      await desk.startTurn("Ship it");
      // With this grant, nothing but the stop keeps the command from running.
      await Promise.all([desk.shell(COUNTED), tap(desk, COUNTED, "Allow same")]);

      const betweenCalls = await stop(desk);
      assert.doesNotMatch(`${betweenCalls.message}`, /running/);
      await model.begin(...host.shell(COUNTED));
      await awaitStopped(betweenCalls);
      await goOn(desk, "Count again");
      assert.equal(await desk.read("runs"), "run\n");
      await desk.shell(COUNTED);
      assert.equal(await desk.read("runs"), "run\nrun\n");

      await allowLongCommand(desk, await askForLongCommand(desk));
      const duringCall = await stop(desk);
      assert.match(`${duringCall.message}`, new RegExp(`running.*:\n.*${LONG_COMMAND}`));
      await desk.write("release", "");
      await awaitStopped(duringCall);
      await goOn(desk, "Wrap it up");

      await model.begin(...host.shell("touch denied"));
      await replyTo(desk, "touch denied", "Deny and stop");
      await awaitStopped(await phone.take(saying("⏹")));
      await goOn(desk, "Leave that file");
      assert(!desk.projectHas("denied"), "the denied command ran");
      await finishTurn(desk, "It is shipped");
    });
  });
}

describe("Stopping codex exec", () => {
  it("refuses each call, since nothing can end its turn", async (t) => {
    const desk = await setUpDesk(t, CODEX);
    const exit = desk.headless(...EXEC, "--sandbox", "workspace-write", "Ship it");
    await desk.model.call("exec_command", { cmd: COUNTED });
    await desk.cliShows(/working/, "agents");
    assert.match(`${(await stop(desk)).message}`, /it is told to end its turn/);
    assert.match(await desk.model.call("exec_command", { cmd: COUNTED }), /has stopped you/);
    await desk.model.say("I have stopped");
    await exit;
    assert.equal(await desk.read("runs"), "run\n");
  });
});
