import type { Desk, Host } from "../../hosts/support/desk.ts";
import { DUMMY_KEY } from "../../hosts/support/model.ts";
import { chatCompletions } from "./chat.ts";
import { GEMINI_MODEL, GOOGLE } from "./google.ts";

const description = "Run the command";

/** Takes the task as the value of `option`. */
function startWith(option: string): Host["startTurn"] {
  return (desk: Desk, task, ...flags) => desk.interactive(option, task, ...flags);
}

/** Left alone, opencode does not ask. */
export const OPENCODE_ASKS = { OPENCODE_PERMISSION: JSON.stringify({ bash: "ask", edit: "ask" }) };

export const OPENCODE: Host = {
  name: "opencode",
  install: ["opencode"],
  dialect: chatCompletions((server, tool) => `${server}_${tool}`),
  program: `opencode-linux-${process.arch}/bin/opencode`,
  env: () => ({ OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_AUTOUPDATE: "1" }),
  files: (model) => ({
    ".config/opencode/opencode.json": JSON.stringify({
      model: "scripted/scripted",
      provider: {
        scripted: {
          npm: "@ai-sdk/openai-compatible",
          options: { baseURL: `${model.origin}/v1`, apiKey: DUMMY_KEY },
          models: { scripted: { modalities: { input: ["text", "image"], output: ["text"] } } },
        },
      },
    }),
    // Before it loads any plugin, opencode installs this package unless it seems to be there.
    ".config/opencode/node_modules/.keep": "",
    ".config/opencode/package-lock.json": JSON.stringify({
      packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
    }),
  }),
  shell: (command) => ["bash", { command, description }],
  startTurn: startWith("--prompt"),
};

export const COPILOT: Host = {
  name: "Copilot CLI",
  install: ["copilot"],
  dialect: chatCompletions((server, tool) => `${server}-${tool}`),
  program: `@github/copilot-linux-${process.arch}/copilot`,
  env: (model) => ({
    COPILOT_OFFLINE: "true",
    COPILOT_PROVIDER_BASE_URL: `${model.origin}/v1`,
    COPILOT_MODEL: "scripted",
  }),
  files: (_model, project) => ({
    ".copilot/config.json": JSON.stringify({ trustedFolders: [project] }),
  }),
  shell: (command) => ["bash", { command, description }],
  startTurn: startWith("--interactive"),
};

export const QWEN: Host = {
  name: "Qwen Code",
  install: ["qwen"],
  dialect: chatCompletions((server, tool) => `mcp__${server}__${tool}`),
  program: ".bin/qwen",
  env: (model) => ({
    OPENAI_BASE_URL: `${model.origin}/v1`,
    OPENAI_MODEL: "scripted",
    OPENAI_API_KEY: DUMMY_KEY,
    NODE_OPTIONS: `--import=${import.meta.resolve("./own-dispatcher.ts")}`,
  }),
  files: () => ({
    ".qwen/settings.json": JSON.stringify({
      general: { enableAutoUpdate: false },
      // Otherwise it goes back to the model after a turn, to ask what to remember.
      memory: { enableManagedAutoMemory: false },
      privacy: { usageStatisticsEnabled: false },
      security: { auth: { selectedType: "openai" } },
    }),
  }),
  shell: (command) => ["run_shell_command", { command, is_background: false }],
  startTurn: startWith("--prompt-interactive"),
};

export const GEMINI: Host = {
  name: "Gemini CLI",
  install: ["gemini"],
  dialect: GOOGLE,
  program: ".bin/gemini",
  env: (model) => ({
    GOOGLE_GEMINI_BASE_URL: model.origin,
    GEMINI_API_KEY: DUMMY_KEY,
    NODE_OPTIONS: `--import=${import.meta.resolve("./unnamed-events.ts")}`,
  }),
  files: (_model, project) => ({
    ".gemini/settings.json": JSON.stringify({
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      model: { name: GEMINI_MODEL },
      privacy: { usageStatisticsEnabled: false },
      security: { auth: { selectedType: "gemini-api-key" } },
    }),
    ".gemini/trustedFolders.json": JSON.stringify({ [project]: "TRUST_FOLDER" }),
  }),
  shell: (command) => ["run_shell_command", { command }],
  startTurn: startWith("--prompt-interactive"),
};
