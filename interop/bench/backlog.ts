import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { PATIENCE_MS } from "../support/process.ts";

/** Above every id in the store that is copied. */
const STRIDE = 100;

/** For each table, parents first, the columns that a copy cannot share with its original. */
const KEYS = {
  messages: ["id"],
  requests: ["id", "message"],
  questions: ["message", "id", "code"],
  deliveries: ["id", "message", "nonce"],
  posts: ["token", "delivery", "id", "position"],
  inbound_events: ["id", "event", "post"],
  inbox: ["id", "question"],
};

/**
 * Repeats the few messages in a stopped hub's store, with their deliveries and answers, until it
 * holds `total`. Sending as many would take several synced commits each.
 */
export function multiplyMessages(path: string, total: number): void {
  // The hub may still be closing the file when `hub stop` returns.
  const store = new DatabaseSync(path, { timeout: PATIENCE_MS });
  const count = () => Number(store.prepare("SELECT count(*) AS n FROM messages").get()?.n);
  const repeats = Math.ceil(total / count()) - 1;
  store.exec("PRAGMA cache_size = -100000; BEGIN");
  for (const [table, keys] of Object.entries(KEYS)) {
    const columns = store.prepare(`PRAGMA table_info(${table})`).all();
    const values = columns.map(({ name, type }) => {
      if (!keys.includes(`${name}`)) return name;
      return type === "INTEGER" ? `${name} + n * ${STRIDE}` : `${name} || '-' || n`;
    });
    store.exec(`
      WITH RECURSIVE repeats(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM repeats LIMIT ${repeats})
      INSERT INTO ${table} SELECT ${values.join()} FROM repeats CROSS JOIN ${table}`);
  }
  store.exec("COMMIT");
  assert(count() >= total);
  store.close();
}
