import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { type Desk, type Host, setUpDesk } from "../hosts/support/desk.ts";
import { eventually } from "../hosts/support/machine.ts";
import {
  allowCommand,
  allowLongCommand,
  askForLongCommand,
  askHuman,
  continueFromPhone,
  finishTurn,
  refuseCommands,
  replyTo,
  tap,
  titled,
} from "../hosts/support/steps.ts";
import type { Terminal } from "../hosts/support/terminal.ts";
import { asking, button, editOf, type Message, saying } from "../support/phone.ts";
import { OPENCODE } from "./support/hosts.ts";

const COUNTED = "echo run >> runs";
const PERMISSIONS = { bash: "ask", edit: "ask", farhail_ask_human: "ask" };
/** opencode offers `apply_patch` only to models with such a name. */
const PATCHER = { provider: { scripted: { models: { "gpt-5": {} } } } };

const ASKING: Host = {
  ...OPENCODE,
  env: (model) => ({
    ...OPENCODE.env(model),
    OPENCODE_PERMISSION: JSON.stringify(PERMISSIONS),
    OPENCODE_CONFIG_CONTENT: JSON.stringify(PATCHER),
    OPENCODE_EXPERIMENTAL_PLAN_MODE: "1",
  }),
};

function question(text: string, labels: string[], multiple = false): object {
  const options = labels.map((label) => ({ label, description: `All about ${label}` }));
  return { question: text, header: "Choose", options, multiple };
}

/** Has the model call a tool, allows that, and returns the card, which has `text`. */
async function allow(desk: Desk, text: string, tool: string, input: object): Promise<string> {
  const [, card] = await Promise.all([desk.model.call(tool, input), tap(desk, text, "Allow")]);
  return `${card.title}\n${card.message}`;
}

async function awaitEdit({ phone }: Desk, card: Message, text: string): Promise<void> {
  await phone.take((message) => editOf(card)(message) && saying(text)(message));
}

async function goOn({ phone, model }: Desk, words: string): Promise<void> {
  await phone.type(words);
  assert.match(await model.hear(), new RegExp(words));
}

async function assertOneAgent({ cli }: Desk): Promise<void> {
  const listed = await cli("agents", "--json");
  assert.equal(listed.match(/"state"/g)?.length, 1, listed);
}

async function assertNoFalseAlarm({ cli, phone }: Desk): Promise<void> {
  await cli("notify", "That was all");
  const first = await phone.take(({ title, message }) =>
    /Died|overrode|That was all/.test(`${title} ${message}`),
  );
  assert.match(`${first.message}`, /That was all/);
}

async function showWholeRequests(desk: Desk): Promise<void> {
  await desk.write("notes", "old line\n");
  const write = { filePath: `${desk.project}/notes`, content: "new line\n" };
  assert.match(await allow(desk, "new line", "write", write), /-old line\n\+new line/);
  const edit = { filePath: write.filePath, oldString: "new", newString: "last" };
  assert.match(await allow(desk, "last line", "edit", edit), /-new line\n\+last line/);
  assert.equal(await desk.read("notes"), "last line\n");

  // A command in another folder asks twice.
  const elsewhere = desk.model.call("bash", { command: "touch far", workdir: desk.tempDir });
  const outside = await tap(desk, "outside_the_project", "Allow");
  assert.match(`${outside.message}`, /touch far/);
  const command = await tap(desk, `in ${desk.tempDir}`, "Allow");
  assert.doesNotMatch(`${command.message}`, /outside_the_project/);
  await elsewhere;

  // opencode's own request for an MCP tool has no arguments.
  const asked = desk.model.call("ask_human", { question: "Why", choices: ["Because"] }, "farhail");
  await tap(desk, "question: Why", "Allow");
  await tap(desk, "Why", "Because");
  assert.match(await asked, /Because/);
}

async function answerQuestions(desk: Desk): Promise<void> {
  const questions = [
    question("Which colour", ["Red", "Blue"]),
    question("Which sizes", ["Small", "Medium", "Large"], true),
  ];
  const result = desk.model.call("question", { questions });
  assert.match(`${(await tap(desk, "Which colour", "Blue")).message}`, /All about Red/);
  await replyTo(desk, "Which sizes", "1, 3");
  assert.match(await result, /"Which colour"="Blue", "Which sizes"="Small, Large"/);
}

async function answerAtDesk(desk: Desk, terminal: Terminal): Promise<void> {
  const ran = desk.shell("touch at-desk");
  const card = await desk.phone.take(asking("touch at-desk"));
  await terminal.accept(/Allow once/);
  await awaitEdit(desk, card, "at the desk");
  await ran;
  assert(desk.projectHas("at-desk"));

  const chosen = desk.model.call("question", { questions: [question("Which tea", ["Green"])] });
  const asked = await desk.phone.take(asking("Which tea"));
  await terminal.accept(/Type your own answer/);
  await awaitEdit(desk, asked, "at the desk");
  assert.match(await chosen, /"Green"/);

  await desk.model.begin(...OPENCODE.shell("touch rejected"));
  const rejected = await desk.phone.take(asking("touch rejected"));
  await terminal.shows(/Allow once/);
  await terminal.press("Escape");
  await awaitEdit(desk, rejected, "at the desk");
  await desk.cliShows(/idle/, "agents");
  assert(!desk.projectHas("rejected"));
}

async function stopInEachWay(desk: Desk): Promise<void> {
  const { phone, model } = desk;
  const stop = () => phone.type("/stop").then(() => phone.take(saying("⏹")));
  const awaitStopped = () => desk.cliShows(/idle for .*, stopped/, "agents");
  // With this grant, nothing but the stop keeps the command from running.
  await Promise.all([desk.shell(COUNTED), tap(desk, COUNTED, "Allow same")]);
  const receipt = await stop();
  await model.begin(...OPENCODE.shell(COUNTED));
  await awaitEdit(desk, receipt, "has stopped");
  await goOn(desk, "Count no more");
  assert.equal(await desk.read("runs"), "run\n");

  await allowLongCommand(desk, await askForLongCommand(desk));
  await stop();
  await desk.write("release", "");
  await awaitStopped();
  await goOn(desk, "Wrap it up");

  await model.begin(...OPENCODE.shell("touch stopped"));
  await replyTo(desk, "touch stopped", "Deny and stop");
  await awaitStopped();
  await goOn(desk, "Leave that file");
  assert(!desk.projectHas("stopped"), "the denied command ran");
}

async function interruptAtDesk(desk: Desk, terminal: Terminal): Promise<void> {
  await desk.model.begin(...OPENCODE.shell("touch sleeping; sleep 600"));
  await tap(desk, "sleep 600", "Allow");
  await eventually(() => assert(desk.projectHas("sleeping")));
  await terminal.pressUntil("Escape", /User aborted the command/);
  await desk.cliShows(/idle/, "agents");
  await goOn(desk, "Do not sleep");
}

async function relaySubagent(desk: Desk): Promise<void> {
  const task = { description: "Look", prompt: "Look around", subagent_type: "general" };
  await desk.model.begin("task", task);
  await Promise.all([desk.shell("touch by-subagent"), tap(desk, "touch by-subagent", "Allow")]);
  await desk.model.say("I have looked");
  assert.match(await desk.model.hear(), /I have looked/);
  await desk.cliShows(/working/, "agents");
  await assertOneAgent(desk);
}

describe("opencode in a terminal", () => {
  it("is followed, answered and stopped from the phone", async (t) => {
    const desk = await setUpDesk(t, ASKING);
    await desk.cli("away");
    const terminal = await desk.startTurn("Ship it");
    await desk.cliShows(/working[\s\S]*Ship it/, "agents");
    await allowCommand(desk);
    await refuseCommands(desk);
    await showWholeRequests(desk);
    await answerQuestions(desk);
    await relaySubagent(desk);
    await answerAtDesk(desk, terminal);
    await goOn(desk, "Try another way");
    await stopInEachWay(desk);
    await interruptAtDesk(desk, terminal);

    await desk.model.fail(400, { message: "The servers are down" });
    const failure = await desk.phone.take(titled(/Stopped by an error/));
    assert.match(`${failure.message}`, /The servers are down/);
    await desk.phone.press(button(failure, "Retry"));
    assert.match(await desk.model.hear(), /that you try again/);
    await continueFromPhone(desk);
    await finishTurn(desk, "It is shipped");

    await terminal.submit("/new");
    await terminal.shows(/Ask anything/);
    await terminal.submit("Ship another");
    await continueFromPhone(desk);
    await finishTurn(desk, "That is shipped too");
    await assertOneAgent(desk);

    await terminal.submit("/exit");
    await desk.cliShows(/No agent is running/, "agents");
    await assertNoFalseAlarm(desk);
  });

  it("keeps its mode at a reply, shows a whole patch, and is missed when killed", async (t) => {
    const desk = await setUpDesk(t, ASKING);
    await desk.cli("away");
    const terminal = await desk.startTurn(
      "Plan it",
      "--agent",
      "plan",
      "--model",
      "scripted/gpt-5",
    );
    await finishTurn(desk, "Here is the plan");
    await goOn(desk, "Think again");
    await terminal.shows(/Think again[\s\S]*▣ +Plan · gpt-5/);

    await desk.write("gone", "doomed\n");
    await desk.write("moved", "before\n");
    const patchText = `*** Begin Patch
*** Delete File: gone
*** Update File: moved
*** Move to: .git/hooks/pre-commit
@@
-before
+after
*** End Patch`;
    const card = await allow(desk, "doomed", "apply_patch", { patchText });
    assert.match(card, /^.*⚠[\s\S]*Delete .*gone\nMove .*moved to .*pre-commit[\s\S]*\+after/);

    await desk.phone.type("Mind the tests");
    await eventually(async () => {
      await desk.model.call("read", { filePath: desk.project });
      assert.match(await desk.model.hear(), /Mind the tests/);
    });

    // Any typed answer to this question would start the work.
    await desk.model.begin("plan_exit", {});
    assert.equal((await desk.phone.take(saying("start implementing"))).actions, undefined);

    process.kill(await terminal.pid(), "SIGKILL");
    await desk.phone.take(titled(/Died/));
  });
});

describe("opencode run", () => {
  it("asks, reports the end of its turn and exits", async (t) => {
    const desk = await setUpDesk(t, { ...ASKING, env: OPENCODE.env });
    await desk.cli("away");
    const exit = desk.headless("run", "Ship it");
    await askHuman(desk);
    await assertOneAgent(desk);
    await finishTurn(desk, "It is shipped");
    assert.match(await exit, /It is shipped/);
    await desk.cliShows(/No agent is running/, "agents");
  });
});
