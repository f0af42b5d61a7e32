import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { button, type Message } from "../support/phone.ts";
import { type Desk, setUpDesk } from "./support/desk.ts";
import { CLAUDE_CODE, CLAUDE_CODE_BY_SUBSCRIPTION, CODEX, PI } from "./support/hosts.ts";
import { allowCommand, finishTurn, hostProcess, titled } from "./support/steps.ts";

const SERVER_ERROR = { type: "api_error", message: "The servers are down" };

/** In epoch seconds. */
function inTwoHours(): number {
  return Math.round(Date.now() / 1000) + 2 * 3600;
}

async function kill({ t, phone }: Desk, pid: number, title: RegExp): Promise<Message> {
  const killedAt = performance.now();
  process.kill(pid, "SIGKILL");
  const card = await phone.take(titled(title));
  t.diagnostic(`"${card.title}" came ${Math.round(performance.now() - killedAt)} ms after kill -9`);
  return card;
}

async function retry({ phone, model }: Desk, card: Message): Promise<void> {
  await phone.press(button(card, "Retry"));
  assert.match(await model.hear(), /that you try again/);
}

async function retryAfterLimit(desk: Desk): Promise<void> {
  const card = await desk.phone.take(titled(/Stopped by a usage limit/));
  assert.match(`${card.message}`, /The limit resets in (2 h 0|1 h 5\d) min/);
  button(card, "Retry at the reset");
  await retry(desk, card);
}

describe("A host that is killed in mid-turn", () => {
  for (const host of [CLAUDE_CODE, CODEX, PI]) {
    it(`is reported: ${host.name}`, async (t) => {
      const desk = await setUpDesk(t, host);
      await desk.cli("away");
      const terminal = await desk.startTurn("Ship it");
      await allowCommand(desk);
      await desk.cliShows(/working/, "agents");
      const pid = await hostProcess(desk, terminal);
      if (host.daemon) await kill(desk, await terminal.pid(), /Lost its terminal/);
      const card = await kill(desk, pid, /Died/);
      assert.match(`${card.message}`, /Task: Ship it\nLast: .*touch allowed/);
      await desk.cliShows(/ended .*, killed/, "agents");
    });
  }
});

describe("An error of the model's API", () => {
  it("is reported and retried: Claude Code", async (t) => {
    const desk = await setUpDesk(t, CLAUDE_CODE_BY_SUBSCRIPTION);
    await desk.cli("away");
    await desk.startTurn("Ship it");
    await desk.model.fail(500, SERVER_ERROR, { "x-should-retry": "false" });
    const card = await desk.phone.take(titled(/Stopped by an error/));
    assert.match(`${card.message}`, /The servers are down/);
    await retry(desk, card);

    await desk.model.fail(
      429,
      { type: "rate_limit_error", message: "Limit reached" },
      {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": `${inTwoHours()}`,
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "x-should-retry": "false",
      },
    );
    await retryAfterLimit(desk);
    await finishTurn(desk, "It is shipped");
  });

  it("is reported and retried: Codex", async (t) => {
    const desk = await setUpDesk(t, CODEX);
    await desk.cli("away");
    await desk.startTurn("Ship it");
    await desk.model.fail(500, SERVER_ERROR);
    await retry(desk, await desk.phone.take(titled(/Stopped by an error/)));

    const reset = inTwoHours();
    await desk.model.fail(
      429,
      { type: "usage_limit_reached", resets_at: reset, plan_type: "plus" },
      {
        "x-codex-primary-used-percent": "100",
        "x-codex-primary-window-minutes": "300",
        "x-codex-primary-reset-at": `${reset}`,
      },
    );
    await retryAfterLimit(desk);
    await finishTurn(desk, "It is shipped");
  });

  it("is reported and retried: pi", async (t) => {
    const desk = await setUpDesk(t, PI);
    await desk.cli("away");
    await desk.startTurn("Ship it");
    // The turn that a retry starts must be open to a retry as well.
    for (const message of ["The servers are down", "The servers are still down"]) {
      // pi tries once more by itself, and only the last failure is news.
      await desk.model.fail(500, SERVER_ERROR);
      await desk.model.fail(500, { ...SERVER_ERROR, message: `Once more: ${message}` });
      const card = await desk.phone.take(titled(/Stopped by an error/));
      assert.match(`${card.message}`, new RegExp(`Once more: ${message}`));
      await retry(desk, card);
    }
    await finishTurn(desk, "It is shipped");
  });
});
