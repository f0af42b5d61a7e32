import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { Phone } from "./phone.ts";
import { type Command, run } from "./process.ts";
import type { Scope } from "./scope.ts";

const BINARY = resolve(
  process.env.FARHAIL_BIN ?? join(import.meta.dirname, "../../target/debug/farhail"),
);

/** One user's farhail, in a throwaway home, paired with a phone on a topic of its own. */
export interface Farhail {
  home: string;
  topic: string;
  phone: Phone;
  command(...args: string[]): Command;
  json<T>(...args: string[]): Promise<T>;
}

/** The phone reaches the server at `ntfy`, and farhail reaches it at `link`. */
export async function setUpFarhail(scope: Scope, ntfy: URL, link = ntfy): Promise<Farhail> {
  const home = await scope.tempDir();
  const topic = randomUUID();
  const env = { HOME: home, FARHAIL_HOME: join(home, ".farhail") };
  await mkdir(env.FARHAIL_HOME, { mode: 0o700 });
  const token = ntfy.password || undefined;
  const config = JSON.stringify({ ntfy: { serverUrl: link.origin, topic, token } });
  await writeFile(join(env.FARHAIL_HOME, "config.json"), config, { mode: 0o600 });

  const command = (...args: string[]): Command => ({ file: BINARY, args, env, cwd: home });
  // Fronts start later and so end sooner. One still waiting would start the hub again.
  scope.defer(() => run(command("hub", "stop")));
  return {
    home,
    topic,
    phone: await Phone.subscribe(scope, ntfy, topic),
    command,
    json: async (...args) => JSON.parse(await run(command(...args, "--json"))),
  };
}
