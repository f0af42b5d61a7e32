import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Farhail } from "../support/farhail.ts";
import { PATIENCE_MS, run, start, which } from "../support/process.ts";
import type { Scope } from "../support/scope.ts";
import { git } from "./repository.ts";

/** As many tool calls as an agent's trail holds. */
export const TRAIL = 20;
const DONE = "done";
const TRANSCRIPT_LINE = `${JSON.stringify({ type: "user", message: { content: "Go on" } })}\n`;

type Settings = { hooks: Record<string, { hooks: { command: string; asyncRewake?: true }[] }[]> };

/** A home whose Claude Code settings have farhail's hooks. */
export interface Machine {
  farhail: Farhail;
  /** The commands that a host waits for at an event. */
  hooks(event: string): string[];
}

/** One run of a hook: its shell command, and the file that holds its event. */
export interface Step {
  command: string;
  input: string;
}

export interface Host {
  name: string;
  folder: string;
  transcript: string;
  /** Writes the events of `TRAIL` tool calls, and returns the hooks that run before and after. */
  prepareCalls(outputBytes: number): Promise<Step[]>;
  /** Runs the steps in turn. Throws if one fails or prints anything, such as a refusal. */
  run(steps: Step[]): Promise<void>;
  kill(): void;
}

export async function installHooks(farhail: Farhail): Promise<Machine> {
  await run(farhail.command("install", "claude-code"));
  const file = join(farhail.home, ".claude/settings.json");
  const settings: Settings = JSON.parse(await readFile(file, "utf8"));
  function hooks(event: string): string[] {
    const all = settings.hooks[event]?.flatMap((group) => group.hooks) ?? [];
    const awaited = all.filter(({ asyncRewake }) => !asyncRewake);
    assert(awaited.length > 0, `no hook is installed for ${event}`);
    return awaited.map(({ command }) => command);
  }
  return { farhail, hooks };
}

/**
 * Starts a stand-in for Claude Code in a new repository `name`, with a turn under way. It is a shell,
 * since Node takes longer to spawn a process than a hook does to run.
 */
export async function startHost(scope: Scope, machine: Machine, name: string): Promise<Host> {
  const { home, command } = machine.farhail;
  const [folder, events] = [join(home, name), join(home, "events", name)];
  for (const dir of [folder, events]) await mkdir(dir, { recursive: true });
  await git(folder, "init", "--quiet");
  const transcript = join(events, "transcript.jsonl");
  await writeFile(transcript, TRANSCRIPT_LINE);
  const common = { session_id: randomUUID(), cwd: folder, transcript_path: transcript };
  const { env } = command();
  const shell = start(scope, { file: which("sh"), args: [], env, cwd: folder });
  const lines = createInterface(shell.stdout)[Symbol.asyncIterator]();
  let written = 0;

  async function prepare(event: string, fields: object): Promise<Step[]> {
    const input = join(events, `${written++}.json`);
    await writeFile(input, JSON.stringify({ ...common, hook_event_name: event, ...fields }));
    return machine.hooks(event).map((command) => ({ command, input }));
  }

  async function prepareCalls(outputBytes: number): Promise<Step[]> {
    const stdout = Buffer.alloc(outputBytes, "ok 1 - the parser reads a table\n").toString();
    const steps: Step[] = [];
    for (let number = 1; number <= TRAIL; number++) {
      const call = {
        tool_name: "Bash",
        tool_input: { command: `npm test -- --shard ${number}/${TRAIL}` },
        tool_use_id: `call-${number}`,
      };
      steps.push(
        ...(await prepare("PreToolUse", call)),
        ...(await prepare("PostToolUse", { ...call, tool_response: { stdout, stderr: "" } })),
      );
    }
    return steps;
  }

  async function runSteps(steps: Step[]): Promise<void> {
    const watchdog = setTimeout(() => shell.kill("SIGKILL"), PATIENCE_MS).unref();
    const script = steps.map(({ command, input }) => `${command} <${quoted(input)} 2>&1`);
    shell.stdin.write(`${script.join(" && ")} && echo ${DONE} || echo "status $?"\n`);
    const { value } = await lines.next();
    clearTimeout(watchdog);
    assert.equal(value, DONE, `a hook of ${name} did not pass in silence`);
  }

  await runSteps([
    ...(await prepare("SessionStart", { source: "startup" })),
    ...(await prepare("UserPromptSubmit", { prompt: `Mend the failing tests of ${name}` })),
  ]);
  const kill = () => assert(shell.kill("SIGKILL"));
  return { name, folder, transcript, prepareCalls, run: runSteps, kill };
}

export function quoted(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}
