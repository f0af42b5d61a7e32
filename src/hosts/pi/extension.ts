// farhail's extension for pi. `farhail install pi` writes this file and `farhail uninstall pi`
// removes it. It only translates: what is sent, and when, is up to `farhail hook pi`.

import { execFile } from "node:child_process";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

const COMMAND: [string, ...string[]] = ["farhail"];
/** The tools whose calls need the person's approval. */
const APPROVE: string[] = [];

interface HookOutput {
  reason?: string;
  hookSpecificOutput?: {
    additionalContext?: string;
    decision?: { behavior: "allow" | "deny"; message?: string };
  };
}

function farhail(args: string[], input: string, signal?: AbortSignal): Promise<string> {
  const [program, ...first] = COMMAND;
  return new Promise((resolve, reject) => {
    const child = execFile(program, [...first, ...args], signal ? { signal } : {}, (error, stdout, stderr) =>
      error ? reject(new Error(stderr.trim() || error.message)) : resolve(stdout),
    );
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** A hook that fails says nothing. */
async function hook(
  ctx: ExtensionContext,
  name: string,
  fields: object = {},
  signal?: AbortSignal,
): Promise<HookOutput> {
  const session_id = ctx.sessionManager.getSessionId();
  const payload = { hook_event_name: name, session_id, cwd: ctx.cwd, headless: !ctx.hasUI, ...fields };
  try {
    return JSON.parse(await farhail(["hook", "pi"], JSON.stringify(payload), signal));
  } catch {
    return {};
  }
}

/** Asks the phone and the desk, and takes the first answer. Returns the reason for a refusal. */
async function refusal(
  ctx: ExtensionContext,
  tool_name: string,
  tool_input: object,
): Promise<string | undefined> {
  const settled = new AbortController();
  const signal = ctx.signal ? AbortSignal.any([settled.signal, ctx.signal]) : settled.signal;
  const phone = hook(ctx, "PermissionRequest", { tool_name, tool_input }, signal).then((output) => {
    const decision = output.hookSpecificOutput?.decision;
    if (!decision) throw new Error("no answer");
    return decision.behavior === "allow" ? undefined : (decision.message ?? "The user refused this.");
  });
  const desk = ctx.hasUI
    ? [ctx.ui.confirm(`Allow ${tool_name}?`, JSON.stringify(tool_input, null, 2), { signal })]
    : [];
  try {
    return await Promise.any([
      phone,
      ...desk.map(async (yes) => ((await yes) ? undefined : "The user refused this.")),
    ]);
  } catch {
    return "This call needs the user's approval, and none came.";
  } finally {
    settled.abort();
  }
}

export default function (pi: ExtensionAPI): void {
  let lastMessage = "";

  function passOn(text: string | undefined, deliverAs: "steer" | "followUp"): void {
    if (text) pi.sendUserMessage(text, { deliverAs });
  }

  // pi tells its MCP servers no session id, but they inherit this variable, which farhail reads.
  // Without it the tools and the hooks would be two agents, and a reply would belong to neither.
  pi.on("session_start", (_event, ctx) => {
    process.env.PI_SESSION_ID = ctx.sessionManager.getSessionId();
    // Left by a Claude Code that started this pi, and it would take precedence.
    Reflect.deleteProperty(process.env, "CLAUDE_CODE_SESSION_ID");
  });

  pi.on("agent_start", async (_event, ctx) => {
    passOn((await hook(ctx, "UserPromptSubmit")).hookSpecificOutput?.additionalContext, "steer");
  });

  pi.on("tool_call", async (event, ctx) => {
    const reason = APPROVE.includes(event.toolName)
      ? await refusal(ctx, event.toolName, event.input)
      : undefined;
    return reason === undefined ? undefined : { block: true, reason };
  });

  pi.on("tool_result", async (event, ctx) => {
    const output = await hook(ctx, "PostToolUse", { tool_name: event.toolName, tool_input: event.input });
    passOn(output.hookSpecificOutput?.additionalContext, "steer");
  });

  pi.on("agent_end", (event) => {
    const last = event.messages.findLast((message) => message.role === "assistant");
    lastMessage = last?.content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n") ?? "";
  });

  pi.on("agent_settled", async (event, ctx) => {
    const status = "aborted" in event && event.aborted ? "aborted" : "completed";
    const ended = hook(ctx, "Stop", { last_assistant_message: lastMessage, status });
    const replied = ended.then((output) => passOn(output.reason, "followUp"));
    // With an interface, the hook waits for a reply in the background.
    if (!ctx.hasUI) await replied;
  });

  pi.on("session_shutdown", async (_event, ctx) => {
    await hook(ctx, "SessionEnd");
  });

  pi.registerCommand("ping", {
    description: "Send a message to your phone",
    async handler(text, ctx) {
      try {
        const sent: { status: string; reason?: string } = JSON.parse(
          await farhail(["notify", "--json", "-"], text.trim() || "Ping from pi."),
        );
        ctx.ui.notify(
          sent.reason ? `Queued. ${sent.reason}` : "Sent to your phone.",
          sent.reason ? "warning" : "info",
        );
      } catch (error) {
        ctx.ui.notify(String(error), "error");
      }
    },
  });
}
