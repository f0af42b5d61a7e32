import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { asking, saying } from "../support/phone.ts";
import { PROJECT, setUpDesk } from "./support/desk.ts";
import { CODEX, ESCALATION, EXEC } from "./support/hosts.ts";
import {
  allowCommand,
  askHuman,
  continueFromPhone,
  finishTurn,
  refuseCommands,
  tap,
} from "./support/steps.ts";

// Codex hides MCP tools from the models that it knows, unless the server's entry says otherwise.
const KNOWN_MODEL = ["--model", "gpt-6.2-sol"];
const QUESTIONS = { questions: [{ title: "Which database", options: ["SQLite", "Postgres"] }] };

describe("codex exec", () => {
  it("asks, reports the end of its turn and exits", async (t) => {
    const desk = await setUpDesk(t, CODEX);
    await desk.cli("away");
    const exit = desk.headless(...EXEC, ...KNOWN_MODEL, "Ship it");
    await askHuman(desk);
    await finishTurn(desk, "It is shipped");
    assert.match(await exit, /It is shipped/);
  });
});

describe("Codex in a terminal", () => {
  it("obeys the phone, and continues on a reply to the end of its turn", async (t) => {
    const desk = await setUpDesk(t, CODEX);
    await desk.cli("away");
    await desk.startTurn("Ship it");
    await askHuman(desk);
    await allowCommand(desk);
    await refuseCommands(desk);
    await continueFromPhone(desk);
  });

  it("names the folder that a command runs in, and not the session's", async (t) => {
    const desk = await setUpDesk(t, CODEX);
    await desk.cli("away");
    await desk.startTurn("Ship it");
    const [, card] = await Promise.all([
      desk.model.call("exec_command", { cmd: "touch above", workdir: "..", ...ESCALATION }),
      tap(desk, "touch above", "Allow"),
    ]);
    assert(desk.projectHas("../above"));
    assert(card.message?.includes(`in ${desk.farhail.home}\n`), card.message);
    assert.doesNotMatch(`${card.message}`, new RegExp(PROJECT));
  });

  it("takes the answer to its own question from the phone", async (t) => {
    const desk = await setUpDesk(t, CODEX);
    await desk.cli("away");
    await desk.startTurn("Choose a stack", ...KNOWN_MODEL);
    const [result] = await Promise.all([
      desk.model.call("request_user_input_async", QUESTIONS),
      tap(desk, "Which database", "Postgres"),
    ]);
    assert.match(result, /“Which database”: Postgres/);
  });

  it("lists a question that is already open at the desk in /pending", async (t) => {
    const desk = await setUpDesk(t, CODEX);
    await desk.startTurn("Choose a stack", ...KNOWN_MODEL);
    await desk.model.call("request_user_input_async", QUESTIONS);
    await desk.cli("away");
    const alert = await desk.phone.take(saying("Which database"));
    assert.match(`${alert.title}`, /waiting at the desk/);
    await desk.phone.type("/pending");
    assert.match(
      `${(await desk.phone.take(saying("waits at the desk"))).message}`,
      /Which database/,
    );
  });

  it("shows its own dialog at the desk, and when the person comes back", async (t) => {
    const desk = await setUpDesk(t, CODEX);
    const terminal = await desk.startTurn("Ship it");
    async function allowAtDesk(file: string, first?: () => Promise<void>): Promise<void> {
      const result = desk.shell(`touch ${file}`);
      await first?.();
      await terminal.accept(new RegExp(`\\$ touch ${file}[^]*Yes, proceed`));
      await result;
      assert(desk.projectHas(file));
    }
    await allowAtDesk("present");

    await desk.cli("away");
    await allowAtDesk("returned", async () => {
      await desk.phone.take(asking("touch returned"));
      await desk.cli("back");
    });
  });
});
