import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { availableParallelism } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { type Farhail, setUpFarhail } from "../../support/farhail.ts";
import { type Message, Phone, saying } from "../../support/phone.ts";
import { run } from "../../support/process.ts";
import type { Scope } from "../../support/scope.ts";
import { type Host, installHooks, type Machine, startHost } from "../host.ts";
import { startHub } from "../hub.ts";
import { cpuTime, proportionalSetSize } from "../procfs.ts";
import { makeChange } from "../repository.ts";
import { awaitReports, listAgents } from "../roster.ts";
import {
  type Contender,
  compare,
  type Measure,
  milliseconds,
  type Row,
  single,
} from "../sampling.ts";

const AGENT_COUNTS = [1, 20, 200];
const LIST_ROUNDS = 20;
/** A stop or a kill uses up an agent in each round. */
const STEER_ROUNDS = 5;
const IDLE_SECONDS = 4;
/** Lets the hub finish with one reply before the next sample begins. */
const SETTLE_MS = 50;
const OUTPUT_BYTES = 1e3;
const REPOSITORIES = [
  { files: 100, changed: 3 },
  { files: 3000, changed: 3000 },
];

/** Seeing and steering agents whose hooks have each recorded a full trail of tool calls. */
export const agents: Measure = async (scope, ntfy) => {
  const farhail = await setUpFarhail(scope, ntfy);
  const hub = await startHub(farhail);
  const machine = await installHooks(farhail);
  const floor = await serviceTime(scope, ntfy);
  const hosts: Host[] = [];
  const rows: Row[] = [];
  for (const count of AGENT_COUNTS) {
    await addAgents(scope, machine, hosts, count);
    const load = count === 1 ? "1 agent" : `${count} agents`;
    rows.push(...(await upkeep(hub, load)), ...(await listing(farhail, floor, load)));
    assert.equal((await listAgents(farhail)).length, count);
  }
  return [...rows, ...(await steering(farhail, floor, hosts))];
};

async function addAgents(scope: Scope, machine: Machine, hosts: Host[], total: number) {
  let started = hosts.length;
  async function add(): Promise<void> {
    while (started < total) {
      // With numbers of one width, no name is the start of another.
      const host = await startHost(scope, machine, `app-${`${started++}`.padStart(3, "0")}`);
      await host.run(await host.prepareCalls(OUTPUT_BYTES));
      hosts.push(host);
    }
  }
  await Promise.all(Array.from({ length: availableParallelism() }, add));
  await awaitReports(machine.farhail, hosts);
}

async function upkeep(hub: number, load: string): Promise<Row[]> {
  const before = cpuTime(hub);
  await sleep(IDLE_SECONDS * 1000);
  const used = cpuTime(hub) - before;
  return [
    single(`Hub's CPU time in ${IDLE_SECONDS} s without a hook, ${load} in mid-turn`, "ms", used),
    single(`Hub with ${load}, proportional set size`, "MB", proportionalSetSize([hub])),
  ];
}

async function listing(farhail: Farhail, floor: Contender, load: string): Promise<Row[]> {
  const time = (name: string, work: () => Promise<unknown>) =>
    compare("ms", LIST_ROUNDS, { name: `${name}, ${load}`, sample: () => milliseconds(work) });
  // Only the first message of a long list has the first agent.
  const sample = () => timeReply(farhail.phone, "/agents", mentioning("app-000", "working for"));
  return [
    await time("`/v1/agents`", () => listAgents(farhail)),
    await time("`farhail agents --json`", () => run(farhail.command("agents", "--json"))),
    await compare("ms", LIST_ROUNDS, { name: `\`/agents\` to its reply, ${load}`, sample }, floor),
  ];
}

async function steering({ phone }: Farhail, floor: Contender, hosts: Host[]): Promise<Row[]> {
  const unused = [...hosts];
  const next = () => unused.shift() ?? assert.fail("too few agents");
  const time = (name: string, sample: () => Promise<number>, ...peers: Contender[]) =>
    compare("ms", STEER_ROUNDS, { name: `${name}, ${hosts.length} agents`, sample }, ...peers);

  function stop(): Promise<number> {
    const { name } = next();
    return timeReply(phone, `/stop ${name}`, mentioning(name, "is stopping"));
  }

  function kill(): Promise<number> {
    const host = next();
    return milliseconds(() => {
      host.kill();
      return phone.take(mentioning(host.name, "Died"));
    });
  }

  const rows = [
    await time("`/stop` to its receipt", stop, floor),
    await time("`kill -9` of a host to its card", kill),
  ];
  for (const { files, changed } of REPOSITORIES) {
    const { name, folder } = next();
    await makeChange(folder, files, changed);
    const isDiff = mentioning(name, `${changed} files changed`);
    const diff = () => timeReply(phone, `/diff ${name}`, isDiff);
    rows.push(await time(`\`/diff\` of ${changed} files in ${files} to its reply`, diff, floor));
  }
  return rows;
}

/** From typing `text` until the first message of the reply has come. */
async function timeReply(phone: Phone, text: string, isReply: (message: Message) => boolean) {
  const elapsed = await milliseconds(() => Promise.all([phone.take(isReply), phone.type(text)]));
  await sleep(SETTLE_MS);
  return elapsed;
}

function mentioning(...texts: string[]): (message: Message) => boolean {
  return ({ title, message }) => texts.every((text) => `${title}\n${message}`.includes(text));
}

/** What ntfy takes to carry a command and then its reply, with no hub between them. */
async function serviceTime(scope: Scope, ntfy: URL): Promise<Contender> {
  const phone = await Phone.subscribe(scope, ntfy, "bare");
  async function carry(): Promise<void> {
    const text = randomUUID();
    await Promise.all([phone.take(saying(text)), phone.type(text)]);
  }
  return { name: "two bare messages", sample: () => milliseconds(() => carry().then(carry)) };
}
