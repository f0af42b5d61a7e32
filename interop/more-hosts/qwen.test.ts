import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, it } from "node:test";
import { type Desk, setUpDesk } from "../hosts/support/desk.ts";
import {
  allowCommand,
  askHuman,
  continueFromPhone,
  finishTurn,
  refuseCommands,
  tap,
} from "../hosts/support/steps.ts";
import { asking, button, editOf } from "../support/phone.ts";
import {
  assertExited,
  assertState,
  failTurn,
  loseFarhail,
  stopByRefusal,
  takeAlert,
  writeMidTurn,
} from "./support/at-the-desk.ts";
import { QWEN } from "./support/hosts.ts";

const SETTINGS = ".qwen/settings.json";
const DIALOG = /Yes, allow once/;

async function forbid({ farhail }: Desk, rule: string): Promise<void> {
  const path = join(farhail.home, SETTINGS);
  const settings = JSON.parse(await readFile(path, "utf8"));
  await writeFile(path, JSON.stringify({ ...settings, permissions: { deny: [rule] } }));
}

/** Qwen shows its model most tools only on request. */
function loadTools({ model }: Desk, ...names: string[]): Promise<string> {
  return model.call("tool_search", { query: `select:${names.join()}` });
}

describe("Qwen Code at the desk", () => {
  it("obeys the phone, announces its questions and shows its true state", async (t) => {
    const desk = await setUpDesk(t, QWEN);
    const { model } = desk;
    await forbid(desk, "Bash(rm *)");
    await desk.cli("away");
    const terminal = await desk.startTurn("Ship it");
    await loadTools(desk, "mcp__farhail__ask_human", "ask_user_question");
    await askHuman(desk);
    // Neither of these waits for a card.
    assert.match(await desk.shell("rm notes"), /denied/i);
    await writeMidTurn(desk, () => desk.shell("ls"));
    await assertState(desk, "working");
    await allowCommand(desk);
    await refuseCommands(desk);
    const file = { file_path: join(desk.project, "notes"), content: "Bread\n" };
    await Promise.all([model.call("write_file", file), tap(desk, "notes", "Allow")]);
    assert.equal(await desk.read("notes"), file.content);

    const options = ["Here", "There"].map((label) => ({ label, description: label }));
    const questions = [{ question: "Which place", header: "Place", multiSelect: false, options }];
    const answer = model.call("ask_user_question", { questions });
    await takeAlert(desk, "Which place");
    await assertState(desk, "waiting");
    await terminal.accept(/Type something/);
    assert.match(await answer, /Here/);
    await continueFromPhone(desk);
    await stopByRefusal(desk, "ls");
    await failTurn(desk);

    await terminal.submit("Try another");
    await model.hear();
    await assertState(desk, "working");
    await terminal.press("Escape");
    await assertState(desk, "idle");
    await terminal.press("C-u");
    await terminal.submit("/quit");
    await assertExited(desk);
  });

  it("gets its prompt and its turn back before it stops listening to the hook", async (t) => {
    const desk = await setUpDesk(t, QWEN);
    await desk.cli("away");
    const terminal = await desk.startTurn("Ship it");
    await desk.model.begin(...QWEN.shell("touch late"));
    const card = await desk.phone.take(asking("touch late"));
    await takeAlert(desk, "touch late");
    await terminal.shows(DIALOG);
    await desk.phone.press(button(card, "Allow"));
    assert.doesNotMatch(`${(await desk.phone.take(editOf(card))).message}`, /Allowed/);
    assert(!desk.projectHas("late"), "the command ran on a card that had lapsed");
    await terminal.accept(DIALOG);

    await finishTurn(desk, "It is shipped");
    await terminal.shows(/^(?!.*esc to cancel)/s);
    assert.doesNotMatch(await terminal.screen(), /timed out/i);
    await assertState(desk, "idle");
  });

  it("exits after -p, and asks as usual when farhail is missing", async (t) => {
    const desk = await setUpDesk(t, QWEN);
    await desk.cli("away");
    await Promise.all([desk.headless("-p", "Ship it"), finishTurn(desk, "It is shipped")]);
    await assertExited(desk);

    await loseFarhail(desk, SETTINGS);
    const terminal = await desk.startTurn("Ship it");
    const ran = desk.shell("touch ran");
    await terminal.shows(DIALOG);
    assert(!desk.projectHas("ran"), "the command ran unasked");
    await terminal.accept(DIALOG);
    await ran;
    assert(desk.projectHas("ran"));
  });
});
