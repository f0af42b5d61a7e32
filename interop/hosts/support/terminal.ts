import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { type Command, PATIENCE_MS, run, start, which } from "../../support/process.ts";
import type { Scope } from "../../support/scope.ts";

const KEY_REPEAT_MS = 500;

/** The screen and keyboard at the desk: one program in a private tmux server. */
export class Terminal {
  readonly #tmux: (...args: string[]) => Command;
  readonly #output = new EventEmitter();

  private constructor(tmux: (...args: string[]) => Command) {
    this.#tmux = tmux;
  }

  static async open(scope: Scope, program: Command): Promise<Terminal> {
    const server = ["-u", "-f", "/dev/null", "-S", join(await scope.tempDir(), "tmux")];
    const file = which("tmux");
    const tmux = (...args: string[]): Command => ({ ...program, file, args: [...server, ...args] });
    const terminal = new Terminal(tmux);
    // A client in control mode prints a line whenever the program draws.
    const session = ["new-session", "-x", "160", "-y", "50", "env", program.file, ...program.args];
    const client = start(scope, tmux("-C", ...session, ";", "set", "remain-on-exit", "on"));
    scope.defer(() => run(tmux("kill-server")));
    client.stdout.on("data", () => terminal.#output.emit("drawn"));
    await once(client.stdout, "data");
    return terminal;
  }

  screen(): Promise<string> {
    return run(this.#tmux("capture-pane", "-p", "-J"));
  }

  async pid(): Promise<number> {
    return Number(await run(this.#tmux("display-message", "-p", "#{pane_pid}")));
  }

  async shows(pattern: RegExp): Promise<void> {
    if (await this.#showsWithin(pattern, PATIENCE_MS)) return;
    assert.fail(`the screen never showed ${pattern}:\n${await this.screen()}`);
  }

  async #showsWithin(pattern: RegExp, milliseconds: number): Promise<boolean> {
    const signal = AbortSignal.timeout(milliseconds);
    for (;;) {
      // Listening comes first, so that nothing drawn during the capture is missed.
      const drawn = once(this.#output, "drawn", { signal }).catch(() => undefined);
      if (pattern.test(await this.screen())) return true;
      if (!(await drawn)) return false;
    }
  }

  /** Takes tmux's names for keys, such as `Enter`. */
  async press(...keys: string[]): Promise<void> {
    await run(this.#tmux("send-keys", ...keys));
  }

  /**
   * For a dialog that ignores keys just after it opens, and gives no sign when that is over. The key
   * is repeated at a person's pace, because Codex exits if its input never falls quiet.
   */
  async pressUntil(key: string, pattern: RegExp): Promise<void> {
    const patience = AbortSignal.timeout(PATIENCE_MS);
    do await this.press(key);
    while (!(await this.#showsWithin(pattern, KEY_REPEAT_MS)) && !patience.aborted);
    assert.match(await this.screen(), pattern);
  }

  /** Waits for a dialog, and takes the choice that is selected in it. */
  async accept(dialog: RegExp): Promise<void> {
    await this.shows(dialog);
    await this.pressUntil("Enter", new RegExp(`^(?![^]*${dialog.source})`));
  }

  /** Pastes a line and sends it. Typed this fast, its Enter would be taken for part of a paste. */
  async submit(line: string): Promise<void> {
    await run(this.#tmux("set-buffer", line, ";", "paste-buffer", "-p"));
    await this.shows(new RegExp(line));
    await this.press("Enter");
  }
}
