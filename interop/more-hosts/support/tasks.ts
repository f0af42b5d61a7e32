import assert from "node:assert/strict";
import { mkdir, symlink, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import type { TestContext } from "node:test";
import { addDesk, type Desk, type Host } from "../../hosts/support/desk.ts";
import {
  connectMachine,
  eventually,
  processesAt,
  processesWith,
  setUpMachine,
} from "../../hosts/support/machine.ts";
import { titled } from "../../hosts/support/steps.ts";
import { type Message, saying } from "../../support/phone.ts";
import { run } from "../../support/process.ts";

export const FOLDER = "shop";

/** A desk whose project can be named in `/new`. Its hub, or its monitor, is listening. */
export async function setUpTasks(
  t: TestContext,
  host: Host,
  { isConnected = false } = {},
): Promise<Desk> {
  const settings = { tasks: { folders: [`~/${FOLDER}`] } };
  const hub = await setUpMachine(t, isConnected ? {} : settings, { needsLogin: true });
  const desk = await addDesk(isConnected ? await connectMachine(hub, settings) : hub, host, FOLDER);
  await writeProfile(desk);
  const start = desk.farhail.command("hub", "start");
  await run({ ...start, env: { ...start.env, SHELL: "/bin/bash" } });
  // Until the machine has reported its folders, the hub cannot start anything there.
  await eventually(async () => {
    await desk.phone.type("/new /nowhere");
    const answer = await desk.phone.take(saying("tasks.folders"));
    assert.match(`${answer.message}`, /is not a folder/);
  });
  return desk;
}

/** A task gets its environment from a login shell. */
async function writeProfile({ farhail, env }: Desk): Promise<void> {
  // Node's own folder may hold the hosts of whoever runs the tests.
  const bin = join(farhail.home, "bin");
  await mkdir(bin);
  await symlink(process.execPath, join(bin, "node"));
  const [hostFolder] = `${env.PATH}`.split(delimiter);
  const variables = { ...env, PATH: [hostFolder, bin, "/usr/bin", "/bin"].join(delimiter) };
  const lines = Object.entries(variables).map(([name, value]) => `export ${name}='${value}'\n`);
  await writeFile(join(farhail.home, ".profile"), lines.join(""));
}

export function newTask({ host }: Desk, text: string): string {
  return `/new ${FOLDER} ${host.install[0]} ${text}`;
}

/** Returns the notice of its death, once its host has ended too. */
export async function killTask({ farhail, phone }: Desk): Promise<Message> {
  const [task] = processesAt(farhail.home, "task");
  const hosts = () => processesWith(`FARHAIL_TASK=${task}`);
  assert.notDeepEqual(hosts(), []);
  process.kill(task ?? assert.fail("the task has no process"), "SIGKILL");
  const notice = await phone.take(titled(/Died/));
  // Codex takes a moment to end, and until then it cannot be resumed.
  await eventually(() => assert.deepEqual(hosts(), []));
  return notice;
}

export async function startTask(desk: Desk, text: string): Promise<void> {
  await desk.phone.type(newTask(desk, text));
  const receipt = await desk.phone.take(({ message }) =>
    /^Started|^Nothing was/.test(`${message}`),
  );
  assert.match(`${receipt.message}`, /^Started/);
}
