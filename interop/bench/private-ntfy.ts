import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import { LOOPBACK, listen, send } from "../support/http.ts";
import { inHome, start, which } from "../support/process.ts";
import type { Scope } from "../support/scope.ts";
import { until } from "./polling.ts";

/** ntfy wants a password for each user, though only the token is used. */
const PASSWORD_HASH = "$2a$10$HiC6QAPkl78ChT7vDe.YcuGhJQLjFbdSSTaGUG7PpVfzGqK8UIX9.";

/**
 * Starts an ntfy server whose topics need a login, except for what buttons write.
 * The URL's password is the token, which ntfy takes without a user's name.
 */
export async function startPrivateNtfy(scope: Scope): Promise<URL> {
  const dir = await scope.tempDir();
  const placeholder = createServer();
  const url = await listen(placeholder);
  await once(placeholder.close(), "close");
  url.password = `tk_${randomUUID().replaceAll("-", "").slice(0, 29)}`;
  const config = join(dir, "server.yml");
  const settings = {
    "listen-http": url.host,
    "base-url": url.origin,
    "cache-file": join(dir, "cache.db"),
    "cache-startup-queries": "pragma journal_mode = WAL; pragma synchronous = off;",
    "visitor-request-limit-exempt-hosts": LOOPBACK,
    "auth-file": join(dir, "users.db"),
    "auth-default-access": "deny-all",
    "auth-users": [`ada:${PASSWORD_HASH}:user`],
    "auth-tokens": [`ada:${url.password}`],
    "auth-access": ["ada:*:read-write", "everyone:*-reply:write-only"],
  };
  await writeFile(config, JSON.stringify(settings));
  const server = start(scope, inHome(dir, which("ntfy"), "serve", "--config", config));
  let log = "";
  server.stderr.on("data", (chunk) => {
    log += chunk;
  });
  await until("ntfy to listen", () => {
    assert(server.exitCode === null, `ntfy ended:\n${log}`);
    return send(new URL("/v1/health", url)).then(
      (response) => response.resume(),
      () => undefined,
    );
  });
  return url;
}
