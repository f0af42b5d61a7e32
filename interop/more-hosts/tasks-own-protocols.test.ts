// Claude Code and Codex run a task in protocols of their own, so each needs more than the common test.

import assert from "node:assert/strict";
import { describe, it } from "node:test";
import type { Host } from "../hosts/support/desk.ts";
import { CLAUDE_CODE, CODEX } from "../hosts/support/hosts.ts";
import { replyTo, tap, titled } from "../hosts/support/steps.ts";
import { saying } from "../support/phone.ts";
import { newTask, setUpTasks, startTask } from "./support/tasks.ts";

const PIXEL = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

function loggedOut(host: Host): Host {
  return { ...host, env: () => ({}), files: () => ({}) };
}

describe("a task with a photo", () => {
  for (const host of [CLAUDE_CODE, CODEX]) {
    it(`shows it to the model of ${host.name}`, async (t) => {
      const desk = await setUpTasks(t, host);
      await desk.phone.attach("loaf.png", PIXEL, newTask(desk, "Bake one like this"));
      const prompt = await desk.model.hear();
      assert.match(prompt, /Bake one like this/);
      assert.match(prompt, /"type":"(input_)?image"/);
    });
  }
});

describe("a task in a host that is not logged in", () => {
  it("fails in Claude Code, and says why", async (t) => {
    const desk = await setUpTasks(t, loggedOut(CLAUDE_CODE));
    await startTask(desk, "Bake a loaf");
    const notice = await desk.phone.take(titled(/Failed|Finished|error/i));
    assert.doesNotMatch(`${notice.title}`, /Finished/);
    assert.match(`${notice.message}`, /Not logged in/);
  });

  it("is not started in Codex, and says why", async (t) => {
    const desk = await setUpTasks(t, loggedOut(CODEX));
    await desk.phone.type(newTask(desk, "Bake a loaf"));
    const answer = await desk.phone.take(saying("Nothing was started"));
    assert.match(`${answer.message}`, /not logged in. Run `codex login`/);
  });
});

describe("a task in Claude Code", () => {
  it("takes the answers to its questions from the phone", async (t) => {
    const desk = await setUpTasks(t, CLAUDE_CODE);
    await startTask(desk, "Bake a loaf");
    const options = ["Rye", "Spelt"].map((label) => ({ label, description: `Use ${label}` }));
    const questions = ["Which flour", "Which topping"].map((question) => ({
      question,
      header: "Loaf",
      multiSelect: false,
      options,
    }));
    const result = desk.model.call("AskUserQuestion", { questions });
    await tap(desk, "Which flour", "Spelt");
    await replyTo(desk, "Which topping", "Poppy seeds");
    assert.match(await result, /"Which flour"="Spelt"/);
    assert.match(await result, /"Which topping"="Poppy seeds"/);
  });
});
