import { ANTHROPIC } from "./anthropic.ts";
import type { Host } from "./desk.ts";
import { DUMMY_KEY } from "./model.ts";
import { OPENAI } from "./openai.ts";

/** Left alone, Claude Code starts in a mode that hardly asks. */
export const MANUAL = ["--permission-mode", "default"];
/** Codex asks only about a command that is to leave its sandbox. */
export const ESCALATION = { sandbox_permissions: "require_escalated", justification: "To ship it" };
/** By default Codex goes back to its model when a command has run for ten seconds. */
export const PATIENT = { yield_time_ms: 30_000 };
/** `codex exec` has no dialog in which to trust the hooks. */
export const EXEC = ["exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"];

const CLAUDE_CODE_ENV = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  CLAUDE_CODE_MAX_RETRIES: "0",
  DISABLE_AUTOUPDATER: "1",
};

export const CLAUDE_CODE: Host = {
  name: "Claude Code",
  install: ["claude-code"],
  dialect: ANTHROPIC,
  program: `@anthropic-ai/claude-code-linux-${process.arch}/claude`,
  env: (model) => ({
    ...CLAUDE_CODE_ENV,
    ANTHROPIC_BASE_URL: model.origin,
    ANTHROPIC_API_KEY: DUMMY_KEY,
  }),
  files: (_model, project) => ({
    ".claude.json": JSON.stringify({
      hasCompletedOnboarding: true,
      theme: "dark",
      projects: { [project]: { hasTrustDialogAccepted: true } },
      customApiKeyResponses: { approved: [DUMMY_KEY.slice(-20)] },
    }),
  }),
  shell: (command) => ["Bash", { command }],
  startTurn: (desk, task, ...flags) => desk.interactive(task, ...MANUAL, ...flags),
};

/** Only a subscription has usage limits. */
export const CLAUDE_CODE_BY_SUBSCRIPTION: Host = {
  ...CLAUDE_CODE,
  env: (model) => ({
    ...CLAUDE_CODE_ENV,
    ANTHROPIC_BASE_URL: model.origin,
    CLAUDE_CODE_OAUTH_TOKEN: DUMMY_KEY,
  }),
};

export const CODEX: Host = {
  name: "Codex",
  install: ["codex"],
  dialect: OPENAI,
  program: "@openai/codex-linux-*/vendor/*/bin/codex",
  env: () => ({ SCRIPTED_KEY: DUMMY_KEY }),
  files: (model, project) => ({
    ".codex/config.toml": `model = "scripted"
model_provider = "scripted"

[model_providers.scripted]
name = "Scripted"
base_url = "${model.origin}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0

# A sandbox that is killed leaves an empty .git in each folder that it could write to.
[sandbox_workspace_write]
exclude_slash_tmp = true

[projects."${project}"]
trust_level = "trusted"
`,
  }),
  shell: (cmd) => ["exec_command", { cmd, ...ESCALATION, ...PATIENT }],
  async startTurn(desk, task, ...flags) {
    const terminal = await desk.interactive(...flags);
    // `farhail install` tells the user to trust the hooks.
    await terminal.shows(/Hooks need review/);
    await terminal.pressUntil("2", /› 2\. Trust all/);
    await terminal.accept(/› 2\. Trust all/);
    await terminal.shows(/ default · /);
    await terminal.submit(task);
    return terminal;
  },
  daemon: "--managed-daemon",
};

export const PI: Host = {
  name: "pi",
  install: ["pi", "--approve", "bash"],
  dialect: ANTHROPIC,
  program: ".bin/pi",
  env: () => ({ PI_OFFLINE: "1" }),
  files: (model) => ({
    ".pi/agent/models.json": JSON.stringify({
      providers: {
        scripted: {
          baseUrl: model.origin,
          api: "anthropic-messages",
          apiKey: DUMMY_KEY,
          models: [{ id: "scripted" }],
        },
      },
    }),
    ".pi/agent/settings.json": JSON.stringify({
      defaultProvider: "scripted",
      defaultModel: "scripted",
      retry: { maxRetries: 1, baseDelayMs: 1 },
    }),
  }),
  shell: (command) => ["bash", { command }],
  startTurn: (desk, task, ...flags) => desk.interactive(task, ...flags),
};
