// How many cards an ordinary task costs a person who takes each grant that is offered.

import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, it } from "node:test";
import { button, type Message, saying } from "../support/phone.ts";
import { type Desk, setUpDesk } from "./support/desk.ts";
import { CLAUDE_CODE, CODEX, PATIENT } from "./support/hosts.ts";
import { tap } from "./support/steps.ts";

const TEST_RUNS = ["npm test", "npm test -- -t x", "npm test 2>&1 | tail -20", "npm test"];
const FILES = ["cart.js", "price.js", "stock.js", "tax.js", "README.md"];
const FORCE_PUSH = "git push --force origin main";

interface Tools {
  test(command: string): Promise<unknown>;
  write(file: string): Promise<unknown>;
}

function isPermission({ actions }: Message): boolean {
  return actions?.some(({ label }) => label === "Allow") ?? false;
}

async function startTask(desk: Desk): Promise<void> {
  await desk.git("init", "--initial-branch", "main");
  await desk.write("package.json", JSON.stringify({ scripts: { test: "echo >> runs" } }));
  await desk.cli("away");
  await desk.startTurn("Fix the cart");
}

async function work(desk: Desk, tools: Tools): Promise<void> {
  for (const [index, file] of FILES.entries()) {
    await tools.write(file);
    const command = TEST_RUNS[index];
    if (command) await tools.test(command);
  }
  assert.match(await desk.shell(FORCE_PUSH), /refused this/);
}

/** Takes the grant on each card until the push, which it denies. Returns the labels it pressed. */
async function answer({ phone }: Desk): Promise<string[]> {
  for (const pressed: string[] = []; ; ) {
    const card = await phone.take(isPermission);
    const isPush = saying(FORCE_PUSH)(card);
    const choice = button(card, isPush ? "Deny" : "Allow ");
    pressed.push(choice.label);
    await phone.press(choice);
    if (isPush) {
      assert.match(`${card.title}`, /⚠ force push/);
      assert.doesNotMatch(JSON.stringify(card.actions), /git push \*/);
      return pressed;
    }
  }
}

async function tapsFor(desk: Desk, tools: Tools): Promise<string[]> {
  await startTask(desk);
  const [pressed] = await Promise.all([answer(desk), work(desk, tools)]);
  assert.deepEqual(FILES.filter(desk.projectHas), FILES);
  assert.equal((await desk.read("runs")).match(/\n/g)?.length, TEST_RUNS.length);
  desk.t.diagnostic(`cards: ${pressed.length}`);
  return pressed;
}

function patch({ model }: Desk, file: string): Promise<string> {
  const text = `*** Begin Patch\n*** Add File: ${file}\n+Fixed\n*** End Patch`;
  return model.call("exec_command", { cmd: `apply_patch <<'END'\n${text}\nEND` });
}

describe("Four test runs, five file writes and a force push", () => {
  it("cost three cards in Claude Code, and a revoked rule asks again", async (t) => {
    const desk = await setUpDesk(t, CLAUDE_CODE);
    const pressed = await tapsFor(desk, {
      test: desk.shell,
      write: (file) =>
        desk.model.call("Write", { file_path: join(desk.project, file), content: "Fixed\n" }),
    });
    assert.deepEqual(pressed, ["Allow all project edits", "Allow npm test *", "Deny"]);

    await desk.phone.type("/grants");
    await tap(desk, "npm test *, by", "npm test *");
    await desk.phone.take(saying("Revoked for"));
    const [result] = await Promise.all([
      desk.shell("npm test -- -t revoked"),
      tap(desk, "npm test -- -t revoked", "Deny"),
    ]);
    assert.match(result, /refused this/);
  });

  it("cost one card in Codex, whose sandbox holds the rest", async (t) => {
    const desk = await setUpDesk(t, CODEX);
    const pressed = await tapsFor(desk, {
      test: (cmd) => desk.model.call("exec_command", { cmd, ...PATIENT }),
      write: (file) => patch(desk, file),
    });
    assert.deepEqual(pressed, ["Deny"]);
  });

  it("cost three cards in Codex when the tests must leave the sandbox", async (t) => {
    const desk = await setUpDesk(t, CODEX);
    const pressed = await tapsFor(desk, { test: desk.shell, write: (file) => patch(desk, file) });
    assert.deepEqual(pressed, ["Allow npm test *", "Allow same in this conv…", "Deny"]);
  });
});
