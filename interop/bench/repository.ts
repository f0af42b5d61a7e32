import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { inHome, run, which } from "../support/process.ts";

const LINES = 50;
const SETTINGS = ["user.name=Bench", "user.email=bench@example.com", "gc.auto=0"];

export function git(folder: string, ...args: string[]): Promise<string> {
  return run(inHome(folder, which("git"), ...SETTINGS.flatMap((each) => ["-c", each]), ...args));
}

/** Commits `files` files to the repository in `folder`, and then edits the first `changed`. */
export async function makeChange(folder: string, files: number, changed: number): Promise<void> {
  async function write(count: number, ending: string): Promise<void> {
    for (let file = 0; file < count; file++) {
      const text = `export const value = ${file};\n`.repeat(LINES) + ending;
      await writeFile(join(folder, `module-${file}.ts`), text);
    }
  }

  await write(files, "");
  await git(folder, "add", ".");
  await git(folder, "commit", "--quiet", "--message", "Begin");
  await write(changed, "export const isEdited = true;\n");
}
