import assert from "node:assert/strict";
import { cp, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { describe, it } from "node:test";
import { setUpDesk } from "../hosts/support/desk.ts";
import { askHuman, continueFromPhone, finishTurn } from "../hosts/support/steps.ts";
import {
  assertExited,
  assertState,
  failTurn,
  loseFarhail,
  stopByRefusal,
  takeAlert,
  writeMidTurn,
} from "./support/at-the-desk.ts";
import { COPILOT } from "./support/hosts.ts";

const DIALOG = /Do you want to run this command/;

function subagent(type: string): object {
  return { agent_type: type, name: type, description: "Look around", prompt: "Look around" };
}

describe("Copilot CLI at the desk", () => {
  it("announces its dialogs, obeys the phone and shows its true state", async (t) => {
    const desk = await setUpDesk(t, COPILOT);
    const { model } = desk;
    // Copilot also runs a project's hooks for Claude Code, which must change nothing.
    await desk.git("init");
    await desk.cli("install", "claude-code");
    await mkdir(join(desk.project, ".claude"));
    await cp(join(desk.farhail.home, ".claude"), join(desk.project, ".claude"), {
      recursive: true,
    });
    await desk.cli("away");
    const rules = ["--allow-tool", "farhail", "--deny-tool", "shell(rm)"];
    const terminal = await desk.startTurn("Ship it", ...rules);
    await askHuman(desk);
    assert.match(await desk.shell("rm notes"), /denied due to the following rules/);
    await writeMidTurn(desk, () => desk.shell("ls"));
    await assertState(desk, "working");

    const ran = desk.shell("touch allowed");
    // The first alert is this one, so none came for the calls that Copilot's rules decided.
    assert.match(`${(await takeAlert(desk, "")).message}`, /touch allowed/);
    await assertState(desk, "waiting");
    await terminal.accept(DIALOG);
    await ran;
    assert(desk.projectHas("allowed"));

    const requestedSchema = { properties: { place: { type: "string", enum: ["Here", "There"] } } };
    const answer = model.call("ask_user", { message: "Which place", requestedSchema });
    await takeAlert(desk, "Which place");
    await terminal.accept(/Copilot needs information/);
    assert.match(await answer, /Here/);

    await model.begin("task", subagent("general-purpose"));
    await model.begin("task", subagent("explore"));
    await desk.shell("ls");
    await assertState(desk, "working");
    await model.say("The inner one is done");
    await model.say("The outer one is done");
    await continueFromPhone(desk);
    await stopByRefusal(desk, "ls");

    await model.begin(...COPILOT.shell("touch cancelled"));
    await takeAlert(desk, "touch cancelled");
    await terminal.pressUntil("Escape", /Operation cancelled by user/);
    await assertState(desk, "idle");
    await terminal.submit("Try another");
    await failTurn(desk);
    await terminal.submit("/exit");
    await assertExited(desk);
  });

  it("is idle after Esc before the model's first word", async (t) => {
    const desk = await setUpDesk(t, COPILOT);
    await desk.cli("away");
    const terminal = await desk.startTurn("Ship it");
    await finishTurn(desk, "It is shipped");
    await desk.cli("back");
    await terminal.submit("Ship another");
    await desk.model.hear();
    await assertState(desk, "working");
    await terminal.pressUntil("Escape", /^(?!.*Working)/s);
    await assertState(desk, "idle");
  });

  it("exits after -p, and runs its calls when farhail is missing", async (t) => {
    const desk = await setUpDesk(t, COPILOT);
    await desk.cli("away");
    await Promise.all([desk.headless("-p", "Ship it"), finishTurn(desk, "It is shipped")]);
    await assertExited(desk);

    await loseFarhail(desk, ".copilot/settings.json");
    const exit = desk.headless("-p", "Ship it", "--allow-all-tools");
    await desk.shell("touch ran");
    await desk.model.say("It is shipped");
    await exit;
    assert(desk.projectHas("ran"));
  });
});
