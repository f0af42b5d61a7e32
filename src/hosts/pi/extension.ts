// farhail's extension for pi. `farhail install pi` writes this file and `farhail uninstall pi`
// removes it. It only translates: what is sent, and when, is up to `farhail hook pi`.

import { execFile } from "node:child_process";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

const COMMAND: [string, ...string[]] = ["farhail"];
/** The tools whose calls need the person's approval. */
const APPROVE: string[] = [];

interface HookOutput {
  continue?: boolean;
  reason?: string;
  hookSpecificOutput?: {
    additionalContext?: string;
    decision?: { behavior: "allow" | "deny"; message?: string; interrupt?: boolean };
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
  { signal, flags = [] }: { signal?: AbortSignal; flags?: string[] } = {},
): Promise<HookOutput> {
  const session_id = ctx.sessionManager.getSessionId();
  const payload = { hook_event_name: name, session_id, cwd: ctx.cwd, headless: !ctx.hasUI, ...fields };
  try {
    return JSON.parse(await farhail(["hook", "pi", ...flags], JSON.stringify(payload), signal));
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
  const phone = hook(ctx, "PermissionRequest", { tool_name, tool_input }, { signal }).then((output) => {
    const decision = output.hookSpecificOutput?.decision;
    if (!decision) throw new Error("no answer");
    if (decision.interrupt) ctx.abort();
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
  const shutdown = new AbortController();
  let prompt: string | undefined;
  let ending = { last_assistant_message: "", status: "completed" };

  function passOn(text: string | undefined, deliverAs: "steer" | "followUp"): void {
    if (text) pi.sendUserMessage(text, { deliverAs });
  }

  /** Waits in the background for the person to write, unless an earlier call still does. */
  function listen(ctx: ExtensionContext): void {
    const waiting = hook(ctx, "Listen", {}, { signal: shutdown.signal, flags: ["--listen"] });
    void waiting.then((output) => passOn(output.reason, "followUp"));
  }

  // pi tells its MCP servers no session id, but they inherit this variable, which farhail reads.
  // Without it the tools and the hooks would be two agents, and a reply would belong to neither.
  pi.on("session_start", async (_event, ctx) => {
    process.env.PI_SESSION_ID = ctx.sessionManager.getSessionId();
    // Left by a Claude Code that started this pi, and it would take precedence.
    Reflect.deleteProperty(process.env, "CLAUDE_CODE_SESSION_ID");
    await hook(ctx, "SessionStart");
    listen(ctx);
  });

  pi.on("before_agent_start", (event) => {
    prompt = "prompt" in event ? event.prompt : undefined;
  });

  // This also fires when pi tries a failed request again, which begins no turn.
  pi.on("agent_start", async (_event, ctx) => {
    if (prompt === undefined) return;
    const fields = { prompt };
    prompt = undefined;
    passOn((await hook(ctx, "UserPromptSubmit", fields)).hookSpecificOutput?.additionalContext, "steer");
    // A reply has used up its listener, and the news of this turn must know that another reply would arrive.
    listen(ctx);
  });

  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    if ((await hook(ctx, "PreToolUse", { tool_name: toolName, tool_input: input })).continue === false) {
      ctx.abort();
      return { block: true, reason: "The user has stopped you." };
    }
    const reason = APPROVE.includes(toolName) ? await refusal(ctx, toolName, input) : undefined;
    return reason === undefined ? undefined : { block: true, reason };
  });

  pi.on("tool_result", async ({ toolName, input, isError }, ctx) => {
    const fields = { tool_name: toolName, tool_input: input, is_error: isError };
    const output = await hook(ctx, "PostToolUse", fields);
    if (output.continue === false) ctx.abort();
    passOn(output.hookSpecificOutput?.additionalContext, "steer");
  });

  pi.on("agent_end", (event) => {
    const last = event.messages.findLast((message) => message.role === "assistant");
    const said = last?.content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n") ?? "";
    ending =
      last?.stopReason === "error"
        ? { last_assistant_message: last.errorMessage ?? said, status: "error" }
        : { last_assistant_message: said, status: "completed" };
  });

  pi.on("agent_settled", async (event, ctx) => {
    const fields = "aborted" in event && event.aborted ? { ...ending, status: "aborted" } : ending;
    const { reason } = await hook(ctx, "Stop", fields, { flags: ["--no-wait"] });
    listen(ctx);
    passOn(reason, "followUp");
  });

  pi.on("session_shutdown", async ({ reason }, ctx) => {
    shutdown.abort();
    await hook(ctx, "SessionEnd", { reason });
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
