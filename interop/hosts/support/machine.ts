import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";
import { type Farhail, setUpFarhail } from "../../support/farhail.ts";
import { startNtfy } from "../../support/ntfy.ts";
import type { Phone } from "../../support/phone.ts";
import { PATIENCE_MS, run } from "../../support/process.ts";
import { Scope } from "../../support/scope.ts";
import { startServe } from "../../support/serve.ts";

const POLL_MS = 100;

/** A throwaway home with farhail in it. */
export interface Machine {
  t: TestContext;
  scope: Scope;
  farhail: Farhail;
  phone: Phone;
  tempDir: string;
  /** Runs a farhail command. */
  cli(...args: string[]): Promise<string>;
  /** Repeats a farhail command until it prints `pattern`. */
  cliShows(pattern: RegExp, ...args: string[]): Promise<void>;
}

/** Part of what `farhail agents --json` says of one agent. */
export interface AgentView {
  state: string;
  task?: string;
  project?: string;
}

/** A machine with a hub and a phone of its own. `settings` are added to its settings file. */
export async function setUpMachine(
  t: TestContext,
  settings: object = {},
  server = { needsLogin: false },
): Promise<Machine> {
  const scope = new Scope();
  t.after(() => scope.close());
  const farhail = await setUpFarhail(scope, await startNtfy(scope, server));
  const paired = JSON.parse(await readFile(settingsFile(farhail), "utf8"));
  await writeFile(settingsFile(farhail), JSON.stringify({ ...paired, ...settings }));
  return machineOf(t, scope, farhail);
}

/** A machine that has no channel, and reaches the phone through `farhail serve` on `hub`. */
export async function connectMachine(hub: Machine, settings: object): Promise<Machine> {
  const { t, scope } = hub;
  const { url, token } = await startServe(scope, hub.farhail);
  const home = await scope.tempDir();
  const command = (...args: string[]) => ({
    ...hub.farhail.command(...args),
    env: { HOME: home },
    cwd: home,
  });
  const farhail: Farhail = {
    ...hub.farhail,
    home,
    command,
    json: async (...args) => JSON.parse(await run(command(...args, "--json"))),
  };
  await run(command("connect", url.origin), Buffer.from(token));
  await writeFile(settingsFile(farhail), JSON.stringify(settings), { mode: 0o600 });
  return machineOf(t, scope, farhail);
}

function settingsFile({ home }: Farhail): string {
  return join(home, ".farhail", "config.json");
}

async function machineOf(t: TestContext, scope: Scope, farhail: Farhail): Promise<Machine> {
  const tempDir = await scope.tempDir();
  scope.defer(() => killAllAt(farhail.home));
  const cli = (...args: string[]) => run(farhail.command(...args));
  const cliShows = (pattern: RegExp, ...args: string[]) =>
    eventually(async () => assert.match(await cli(...args), pattern));
  return { t, scope, farhail, phone: farhail.phone, tempDir, cli, cliShows };
}

/** Repeats `check` until it passes, for what no event announces. */
export async function eventually(check: () => unknown): Promise<void> {
  const patience = AbortSignal.timeout(PATIENCE_MS);
  for (;;) {
    try {
      await check();
      return;
    } catch (error) {
      if (patience.aborted) throw error;
      await setTimeout(POLL_MS);
    }
  }
}

/**
 * The processes that have this home, and `argument` if one is given. The PID namespace holds only
 * what these tests have started.
 */
export function processesAt(home: string, argument?: string): number[] {
  return processesWith(`HOME=${home}`, argument);
}

/** `variable` has the form NAME=value. */
export function processesWith(variable: string, argument?: string): number[] {
  const has = (pid: string, list: string, entry: string) => {
    try {
      return readFileSync(`/proc/${pid}/${list}`, "utf8").split("\0").includes(entry);
    } catch {
      return false; // It has ended.
    }
  };
  return globSync("[0-9]*", { cwd: "/proc" })
    .filter((pid) => has(pid, "environ", variable))
    .filter((pid) => !argument || has(pid, "cmdline", argument))
    .map(Number);
}

/** Hosts leave daemons and closing hooks behind, which would write to the home after its removal. */
function killAllAt(home: string): void {
  for (let found = processesAt(home); found.length > 0; found = processesAt(home)) {
    for (const pid of found) {
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // It has ended by itself.
      }
    }
  }
}
