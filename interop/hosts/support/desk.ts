import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { networkInterfaces } from "node:os";
import { delimiter, dirname, join } from "node:path";
import type { TestContext } from "node:test";
import { type Command, run } from "../../support/process.ts";
import { type Machine, setUpMachine } from "./machine.ts";
import { type Dialect, Model } from "./model.ts";
import { Terminal } from "./terminal.ts";

export const PROJECT = "web shop";

/** How to start one agent host as a user who has signed in, and has never heard of farhail. */
export interface Host {
  name: string;
  /** The arguments of `farhail install`. */
  install: string[];
  dialect: Dialect;
  /** A pattern for the program, among the installed npm packages. */
  program: string;
  env(model: URL): Record<string, string>;
  /** Contents by path under the home folder. */
  files(model: URL, project: string): Record<string, string>;
  /** The tool and input by which the model runs a command that needs the person's approval. */
  shell(command: string): [tool: string, input: object];
  /** Opens the terminal interface, and gives it a task. */
  startTurn(desk: Desk, task: string, ...flags: string[]): Promise<Terminal>;
  /** An argument of the process that runs the sessions, if that is not the terminal interface. */
  daemon?: string;
}

/** One host in one project, which `farhail install` has set up. */
export interface Desk extends Machine {
  host: Host;
  model: Model;
  project: string;
  /** The environment that the person's shell gives the host. */
  env: Record<string, string>;
  /** Runs the host with no terminal, to its end. */
  headless(...args: string[]): Promise<string>;
  interactive(...args: string[]): Promise<Terminal>;
  startTurn(task: string, ...flags: string[]): Promise<Terminal>;
  /** Has the model run a command, and returns the result that it is shown. */
  shell(command: string): Promise<string>;
  git(...args: string[]): Promise<string>;
  projectHas(file: string): boolean;
  read(file: string): Promise<string>;
  write(file: string, content: string): Promise<void>;
}

/** A desk that has a machine to itself. */
export async function setUpDesk(t: TestContext, host: Host): Promise<Desk> {
  return addDesk(await setUpMachine(t), host, PROJECT);
}

/** A machine takes each host once, because a host's settings name one model. */
export async function addDesk(machine: Machine, host: Host, projectName: string): Promise<Desk> {
  const { t, scope, farhail } = machine;
  const file = locate(host.program);
  const model = await Model.start(scope, host.dialect);
  const project = join(farhail.home, projectName);
  await mkdir(project);
  for (const [name, content] of Object.entries(host.files(model.url, project))) {
    const path = join(farhail.home, name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content);
  }
  await machine.cli("install", ...host.install);

  const env = {
    HOME: farhail.home,
    TMPDIR: machine.tempDir,
    // The host is on PATH, as a user's would be. farhail is not, and must not need to be.
    PATH: [dirname(file), dirname(process.execPath), "/usr/bin", "/bin"].join(":"),
    SHELL: "/bin/bash",
    LANG: "C.UTF-8",
    TERM: "xterm-256color",
    ...host.env(model.url),
  };
  const command = (args: string[]): Command => ({ file, args, env, cwd: project });
  const desk: Desk = {
    ...machine,
    host,
    model,
    project,
    env,
    headless: (...args) => run(command(args)),
    async interactive(...args) {
      const terminal = await Terminal.open(scope, command(args));
      scope.defer(async () => {
        // Node has `passed`, though its types do not.
        if (!("passed" in t && t.passed))
          console.error(`${host.name} after "${t.name}":\n${(await terminal.screen()).trim()}`);
      });
      return terminal;
    },
    startTurn: (task, ...flags) => host.startTurn(desk, task, ...flags),
    shell: (line) => model.call(...host.shell(line)),
    git: (...args) => run({ ...command(args), file: "git" }),
    projectHas: (name) => existsSync(join(project, name)),
    read: (name) => readFile(join(project, name), "utf8"),
    write: (name, content) => writeFile(join(project, name), content),
  };
  return desk;
}

/** The only way to a host's program, so that none starts where it could reach a network. */
function locate(pattern: string): string {
  const packages = process.env.AGENT_HOSTS;
  const isolated = Object.keys(networkInterfaces()).join() === "lo";
  assert(packages && isolated, "run these tests through scripts/test-hosts");
  const [found] = packages
    .split(delimiter)
    .flatMap((cwd) => globSync(pattern, { cwd }).map((path) => join(cwd, path)));
  return found ?? assert.fail(`no ${pattern} in ${packages}`);
}
