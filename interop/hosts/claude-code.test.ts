import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, it } from "node:test";
import { setUpDesk } from "./support/desk.ts";
import { CLAUDE_CODE, MANUAL } from "./support/hosts.ts";
import {
  allowCommand,
  askHuman,
  awaitTools,
  continueFromPhone,
  finishTurn,
  refuseCommands,
  replyTo,
  tap,
} from "./support/steps.ts";

const MILL = JSON.stringify({
  mcpServers: {
    mill: {
      command: process.execPath,
      args: [join(import.meta.dirname, "support/mill.ts")],
      alwaysLoad: true,
    },
  },
});

function question(text: string, multiSelect: boolean, ...labels: string[]): object {
  const options = labels.map((label) => ({ label, description: `Use ${label}` }));
  return { question: text, header: "Stack", multiSelect, options };
}

describe("Claude Code with -p", () => {
  it("asks, obeys the phone, reports the end of its turn and exits", async (t) => {
    const desk = await setUpDesk(t, CLAUDE_CODE);
    await desk.cli("away");
    const exit = desk.headless("-p", "Ship it", ...MANUAL);
    await askHuman(desk);
    await allowCommand(desk);
    await refuseCommands(desk);
    await finishTurn(desk, "It is shipped");
    assert.match(await exit, /It is shipped/);
  });

  it("is not held up while the person is at the desk", async (t) => {
    const desk = await setUpDesk(t, CLAUDE_CODE);
    const exit = desk.headless("-p", "Ship it", ...MANUAL);
    await desk.model.say("It is shipped");
    assert.match(await exit, /It is shipped/);
  });
});

describe("Claude Code in a terminal", () => {
  it("obeys the phone, and continues on a reply to the end of its turn", async (t) => {
    const desk = await setUpDesk(t, CLAUDE_CODE);
    await desk.cli("away");
    await desk.startTurn("Ship it");
    await awaitTools(desk, () => desk.shell("pwd"));
    await askHuman(desk);
    await allowCommand(desk);
    await refuseCommands(desk);
    await continueFromPhone(desk);
  });

  it("takes the answers to its questions from the phone", async (t) => {
    const desk = await setUpDesk(t, CLAUDE_CODE);
    await desk.cli("away");
    await desk.interactive("Choose a stack", ...MANUAL);
    const questions = [
      question("Which database", false, "SQLite", "Postgres"),
      question("Which platforms", true, "Linux", "Windows", "macOS"),
      question("Which language", false, "Go", "Rust"),
    ];
    const result = desk.model.call("AskUserQuestion", { questions });
    await tap(desk, "Which database", "Postgres");
    await replyTo(desk, "Which platforms", "1, 3");
    await replyTo(desk, "Which language", "Zig, please");
    assert.match(await result, /"Which database"="Postgres"/);
    assert.match(await result, /"Which platforms"="Linux, macOS"/);
    assert.match(await result, /"Which language"="Zig, please"/);
  });

  it("fills in an MCP server's form from the phone", async (t) => {
    const desk = await setUpDesk(t, CLAUDE_CODE);
    await desk.cli("away");
    await desk.startTurn("Order flour", "--mcp-config", MILL, "--allowedTools", "mcp__mill__order");
    await awaitTools(desk, () => desk.shell("pwd"), "order", "mill");
    const accepted = desk.model.call("order", {}, "mill");
    await tap(desk, "Which flour", "spelt");
    await replyTo(desk, "How many sacks", "3");
    assert.deepEqual(JSON.parse(await accepted), {
      action: "accept",
      content: { flour: "spelt", sacks: 3 },
    });

    const declined = desk.model.call("order", {}, "mill");
    await tap(desk, "Which flour", "Decline");
    assert.deepEqual(JSON.parse(await declined), { action: "decline" });
  });

  it("keeps planning until the phone approves the plan, and then edits unasked", async (t) => {
    const desk = await setUpDesk(t, CLAUDE_CODE);
    await desk.cli("away");
    await desk.interactive("Plan the move", "--permission-mode", "plan");
    const planFile = (await desk.model.hear()).match(/\/[^\s"]+\/plans\/[\w-]+\.md/)?.[0];
    assert(planFile, "the model was not told where to write its plan");
    async function propose(plan: string, verdict: string): Promise<string> {
      await desk.model.call("Write", { file_path: planFile, content: plan });
      const proposal = desk.model.call("ExitPlanMode", {});
      return (await Promise.all([proposal, tap(desk, plan, verdict)]))[0];
    }
    assert.doesNotMatch(await propose("Move all at once", "Keep planning"), /has approved/);
    assert.match(await propose("Move in two steps", "Approve"), /has approved/);
    await desk.model.call("EnterPlanMode", {});
    assert.match(await propose("Move table by table", "accept edits"), /has approved/);
    await desk.model.call("Write", { file_path: join(desk.project, "moved"), content: "users" });
    assert(desk.projectHas("moved"));
  });

  it("sends nothing to the phone when the desk answers in time", async (t) => {
    const desk = await setUpDesk(t, CLAUDE_CODE);
    const terminal = await desk.startTurn("Ship it");
    const result = desk.shell("touch allowed");
    await desk.cliShows(/touch allowed/, "history");
    await terminal.accept(/Do you want to proceed/);
    await result;
    assert(desk.projectHas("allowed"));
    await desk.cliShows(/Settled at the desk/, "history");

    // Leaving releases whatever is still held, so that would come ahead of this notice.
    await desk.cli("away");
    await desk.cli("notify", "The first message");
    const first = await desk.phone.take(({ event }) => event === "message");
    assert.match(first.message ?? "", /The first message/);
  });
});
