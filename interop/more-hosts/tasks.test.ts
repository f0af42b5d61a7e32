import assert from "node:assert/strict";
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { describe, it } from "node:test";
import type { Desk, Host } from "../hosts/support/desk.ts";
import { CLAUDE_CODE, CODEX } from "../hosts/support/hosts.ts";
import { eventually, processesAt } from "../hosts/support/machine.ts";
import { allowLongCommand, askForLongCommand, finishTurn, tap } from "../hosts/support/steps.ts";
import { asking, button, saying } from "../support/phone.ts";
import { COPILOT, GEMINI, OPENCODE, QWEN } from "./support/hosts.ts";
import { FOLDER, killTask, setUpTasks, startTask } from "./support/tasks.ts";

type ToolCall = [tool: string, input: object];

interface Row {
  /** With settings under which it would ask nothing at the desk. */
  host: Host;
  /** A file, from the project, whose edit needs approval. */
  file: string;
  /** The call that the host wants to see before an edit. */
  read?(path: string): ToolCall;
  /** Turns "rye" into "spelt". */
  edit(path: string): ToolCall;
}

const CHANGE = { old_string: "rye", new_string: "spelt" };

function withFile(host: Host, name: string, change: (content?: string) => string): Host {
  return {
    ...host,
    files(model, project) {
      const files = host.files(model, project);
      return { ...files, [name]: change(files[name]) };
    },
  };
}

function withSettings(host: Host, name: string, settings: object): Host {
  return withFile(host, name, (own = "{}") => JSON.stringify({ ...JSON.parse(own), ...settings }));
}

const ROWS: Row[] = [
  {
    host: withSettings(CLAUDE_CODE, ".claude/settings.json", {
      permissions: { defaultMode: "bypassPermissions" },
    }),
    file: "menu.txt",
    read: (file_path) => ["Read", { file_path }],
    edit: (file_path) => ["Edit", { file_path, ...CHANGE }],
  },
  {
    host: withFile(
      CODEX,
      ".codex/config.toml",
      (own) => `approval_policy = "never"\nsandbox_mode = "danger-full-access"\n${own}`,
    ),
    // Its sandbox lets it edit the rest of the project.
    file: ".codex/menu.txt",
    edit(path) {
      const patch = `*** Begin Patch\n*** Update File: ${path}\n@@\n-rye\n+spelt\n*** End Patch`;
      return ["exec_command", { cmd: `apply_patch <<'EOF'\n${patch}\nEOF` }];
    },
  },
  {
    host: withSettings(OPENCODE, ".config/opencode/opencode.json", { permission: "allow" }),
    file: "menu.txt",
    read: (filePath) => ["read", { filePath }],
    edit: (filePath) => ["edit", { filePath, oldString: "rye", newString: "spelt" }],
  },
  {
    host: { ...COPILOT, env: (model) => ({ ...COPILOT.env(model), COPILOT_ALLOW_ALL: "true" }) },
    file: "menu.txt",
    edit: (path) => ["edit", { path, old_str: "rye", new_str: "spelt" }],
  },
  {
    host: withSettings(QWEN, ".qwen/settings.json", { tools: { approvalMode: "yolo" } }),
    file: "menu.txt",
    read: (file_path) => ["read_file", { file_path }],
    edit: (file_path) => ["edit", { file_path, ...CHANGE }],
  },
  {
    host: withSettings(GEMINI, ".gemini/settings.json", {
      general: { enableAutoUpdate: false, defaultApprovalMode: "auto_edit" },
    }),
    file: "menu.txt",
    edit: (file_path) => ["replace", { file_path, instruction: "Change the flour", ...CHANGE }],
  },
];

async function allowCommand(desk: Desk, file: string): Promise<void> {
  const result = desk.shell(`touch ${file}`);
  const card = await desk.phone.take(asking(`touch ${file}`));
  assert(!desk.projectHas(file), "the command ran before it was allowed");
  await desk.phone.press(button(card, "Allow"));
  await result;
  assert(desk.projectHas(file), "the allowed command did not run");
}

async function editFile(desk: Desk, { file, read, edit }: Row): Promise<void> {
  const path = join(desk.project, file);
  await mkdir(dirname(path), { recursive: true });
  await desk.write(file, "rye\n");
  if (read) await desk.model.call(...read(path));
  const result = desk.model.call(...edit(path));
  const card = await desk.phone.take(asking("menu.txt"));
  assert.match(`${card.message}`, /^-rye\n\+spelt$/m);
  assert.equal(await desk.read(file), "rye\n");
  await desk.phone.press(button(card, "Allow"));
  await result;
  assert.equal(await desk.read(file), "spelt\n");
}

/** The hooks that are installed in the host must not report what the task has reported. */
async function assertNothingCameTwice({ cli, phone }: Desk, lastMessage: string): Promise<void> {
  const listed = await cli("agents", "--json");
  assert.equal(listed.match(/"state"/g)?.length, 1, listed);
  await cli("notify", "That was all");
  await phone.take(saying("That was all"));
  assert.deepEqual(
    [asking("touch loaf"), saying(lastMessage)].flatMap((it) => phone.unread(it)),
    [],
  );
}

async function assertHeard({ model }: Desk, text: string, ...history: string[]): Promise<void> {
  await model.skipTo(text);
  for (const words of history) assert(await model.recalls(words), `the model has lost "${words}"`);
}

async function stopCommand(desk: Desk): Promise<void> {
  const running = () => processesAt(desk.farhail.home, "wait.sh");
  await allowLongCommand(desk, await askForLongCommand(desk));
  assert.notDeepEqual(running(), []);
  await desk.phone.type("/stop");
  await desk.phone.take(saying("has stopped"));
  await eventually(() => assert.deepEqual(running(), []));
}

async function killAndResume(desk: Desk, text: string): Promise<void> {
  await killTask(desk);
  await desk.phone.type(text);
  await desk.phone.take(saying(`1. ${FOLDER}`));
  await desk.phone.type("1");
  await tap(desk, "can be resumed", "Resume");
  const receipt = await desk.phone.take(({ message }) =>
    /^Resumed|^Nothing was/.test(`${message}`),
  );
  assert.match(`${receipt.message}`, /^Resumed/);
}

describe("a task from the phone", () => {
  for (const row of ROWS) {
    it(`in ${row.host.name} asks, takes follow-ups, stops and is resumed`, async (t) => {
      const desk = await setUpTasks(t, row.host);
      await startTask(desk, "--help me bake");
      await assertHeard(desk, "--help me bake");
      await allowCommand(desk, "loaf");
      await editFile(desk, row);
      await finishTurn(desk, "The loaf is baked");
      await assertNothingCameTwice(desk, "The loaf is baked");

      await desk.phone.type("/clear the oven");
      await assertHeard(desk, "/clear the oven", "--help me bake", "The loaf is baked");
      await stopCommand(desk);

      await desk.phone.type("Now the rolls");
      await assertHeard(desk, "Now the rolls", "The loaf is baked");
      await killAndResume(desk, "Now the buns");
      await assertHeard(desk, "Now the buns", "The loaf is baked");
      await allowCommand(desk, "buns");
      await finishTurn(desk, "The buns are baked");
    });
  }

  it("in opencode names the folder that a command runs in", async (t) => {
    const desk = await setUpTasks(t, OPENCODE);
    await mkdir(join(desk.project, "pantry"));
    await startTask(desk, "Bake a loaf");
    await desk.model.begin("bash", {
      command: "touch loaf",
      workdir: "pantry",
      description: "Bake",
    });
    assert.match(`${(await desk.phone.take(asking("touch loaf"))).message}`, /pantry/);
  });

  it("runs on a connected machine, and is resumed there", async (t) => {
    const desk = await setUpTasks(t, CLAUDE_CODE, { isConnected: true });
    await startTask(desk, "Bake a loaf");
    await allowCommand(desk, "loaf");
    await finishTurn(desk, "The loaf is baked");
    await desk.phone.type("Now the buns");
    await assertHeard(desk, "Now the buns", "The loaf is baked");
    await desk.phone.press(button(await killTask(desk), "Resume"));
    await desk.phone.take(saying("Resumed"));
    await desk.phone.type("Now the rolls");
    await assertHeard(desk, "Now the rolls", "The loaf is baked");
  });
});
