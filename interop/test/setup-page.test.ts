import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { createServer, type RequestListener } from "node:http";
import { join } from "node:path";
import { describe, it, type TestContext } from "node:test";
import type { Locator, Page } from "playwright-core";
import { connect } from "../support/agent.ts";
import { onTerminal, served, visit } from "../support/browser.ts";
import { setUpFarhail } from "../support/farhail.ts";
import { listen } from "../support/http.ts";
import { startNtfy } from "../support/ntfy.ts";
import { asking, button, Phone } from "../support/phone.ts";
import { PATIENCE_MS } from "../support/process.ts";
import { Scope } from "../support/scope.ts";

const KEY = "sk-test-4f9c2e7a1b";

/** A farhail that knows its ntfy server, and has paired nothing. */
async function setUp(t: TestContext) {
  const scope = new Scope();
  t.after(() => scope.close());
  const ntfy = await startNtfy(scope);
  const farhail = await setUpFarhail(scope, ntfy);
  const file = join(farhail.home, ".farhail/config.json");
  const configure = (settings: object) =>
    writeFile(file, JSON.stringify({ ntfy: { serverUrl: ntfy.origin }, ...settings }));
  await configure({});
  const saved = async () => JSON.parse(await readFile(file, "utf8"));
  const open = async (fragment = "", variables = {}) => {
    const command = farhail.command("setup", "--web", "--no-browser");
    const url = await served(scope, { ...command, env: { ...command.env, ...variables } });
    return visit(scope, new URL(fragment, url));
  };
  return { scope, ntfy, farhail, configure, saved, open };
}

/** The address of a server that stands for a service. */
async function service(scope: Scope, respond: RequestListener): Promise<string> {
  const server = createServer(respond);
  scope.defer(() => server.close().closeAllConnections());
  return (await listen(server)).origin;
}

function form(page: Page, name: string): Locator {
  return page.getByRole("form", { name });
}

function field(within: Locator, key: string): Locator {
  return within.locator(`[id$="/${key}"]`);
}

async function save(within: Locator): Promise<void> {
  await within.getByRole("button", { name: "Save", exact: true }).click();
  await within.getByText("Saved. It applies at once.").waitFor();
}

describe("the set-up page", { concurrency: 2, timeout: 3 * PATIENCE_MS }, () => {
  it("pairs with ntfy, tests it, and reaches an agent that was already running", async (t) => {
    const { scope, ntfy, farhail, saved, open } = await setUp(t);
    const agent = await connect(scope, farhail.command("mcp"));
    const { page, mishaps } = await open("#ntfy");
    const card = form(page, "ntfy");
    await card.getByRole("button", { name: "Pair", exact: true }).click();
    await card.getByRole("img", { name: "QR code" }).waitFor();
    const address = await card.locator(`a[href^="${ntfy.origin}"]`).getAttribute("href");
    const topic = new URL(address ?? "").pathname.slice(1);
    assert.equal((await saved()).ntfy.topic, undefined);

    const phone = await Phone.subscribe(scope, ntfy, topic, "all");
    const { actions: [tap] = [] } = await phone.take(({ actions }) => actions !== undefined);
    assert(tap);
    await phone.press(tap);
    await card.getByText("Paired", { exact: true }).waitFor();
    assert.equal((await saved()).ntfy.topic, topic);

    const fresh = await Phone.subscribe(scope, ntfy, topic);
    await card.getByRole("button", { name: "Save and test" }).click();
    await fresh.take(({ message }) => /test/i.test(message ?? ""));
    await card.locator(".result.good").waitFor();
    assert.deepEqual((await agent.call("notify_human", { message: "Done" })).via, ["ntfy"]);
    assert.deepEqual(mishaps, []);
  });

  it("changes the agent's tools when a key is saved, and when it is removed", async (t) => {
    const { scope, farhail, saved } = await setUp(t);
    const flags = ["--tools", "simple-notify", "--enable-setup-web"];
    const agent = await connect(scope, farhail.command("mcp", ...flags));
    assert(!(await agent.tools()).includes("tts_say"));
    const { setupWeb } = JSON.parse(await agent.text("simple_notify_setup_web_start", {}));
    const { page, mishaps } = await visit(scope, new URL(setupWeb.url));

    await page.getByRole("region", { name: "Not set yet" }).getByText("OpenAI").click();
    await page.keyboard.type(KEY);
    const keys = form(page, "Keys");
    const input = field(keys, "keys.openai.apiKey");
    assert.equal(await input.getAttribute("type"), "password");
    await keys.getByRole("button", { name: "Show OpenAI" }).click();
    assert.equal(await input.getAttribute("type"), "text");
    await save(keys);
    assert.equal((await saved()).keys.openai.apiKey, KEY);
    assert.equal(await input.inputValue(), "");
    assert((await agent.tools()).includes("tts_say"));

    await keys.getByRole("button", { name: "Remove OpenAI" }).click();
    await save(keys);
    assert.equal((await saved()).keys?.openai?.apiKey, undefined);
    assert(!(await agent.tools()).includes("tts_say"));
    assert.deepEqual(mishaps, []);
  });

  it("keeps a custom voice through a later save, and clears a field", async (t) => {
    const { saved, open } = await setUp(t);
    const { page } = await open("#tts");
    const speech = form(page, "Speech");
    await field(speech, "tts.params.openai.voice").fill("my-own-voice");
    await field(speech, "tts.params.openai.speed").fill("1.25");
    await save(speech);
    assert.deepEqual((await saved()).tts.params.openai, { voice: "my-own-voice", speed: 1.25 });

    await page.reload();
    await field(speech, "tts.params.openai.speed").clear();
    await field(speech, "tts.provider").selectOption("fal-minimax");
    await field(speech, "tts.params.falMinimax.voiceId").waitFor();
    await save(speech);
    const { tts } = await saved();
    assert.deepEqual(tts, {
      provider: "fal-minimax",
      params: { openai: { voice: "my-own-voice" } },
    });
  });

  it("says why a value is refused or a test fails, and keeps what was typed", async (t) => {
    const { open } = await setUp(t);
    const { page } = await open("#tts");
    const speech = form(page, "Speech");
    await speech.getByRole("button", { name: "Save and test" }).click();
    await speech.locator(".result.bad").waitFor();
    await field(speech, "tts.params.openai.speed").fill("brisk");
    await speech.getByRole("button", { name: "Save", exact: true }).click();
    await speech.locator(".result.bad", { hasText: /speed/i }).waitFor();
    assert.equal(await field(speech, "tts.params.openai.speed").inputValue(), "brisk");
  });

  it("pairs on Enter, and saves no token that the service refuses", async (t) => {
    const { scope, configure, saved, open } = await setUp(t);
    const apiUrl = await service(scope, (_, response) => {
      response.writeHead(401).end(`{"ok":false,"error_code":401,"description":"Unauthorized"}`);
    });
    const telegram = { apiUrl, botToken: "1:works", chatId: "1" };
    await configure({ telegram });
    const before = await saved();
    const { page } = await open("#channels");
    const token = field(form(page, "Telegram"), "telegram.botToken");
    await token.fill("1:mistyped");
    await token.press("Enter");
    await form(page, "Telegram").locator(".result.bad", { hasText: "Unauthorized" }).waitFor();
    assert.equal(await token.inputValue(), "1:mistyped");

    const ntfy = form(page, "ntfy");
    await ntfy.getByText("More settings").click();
    await field(ntfy, "ntfy.token").fill("tk_unchecked");
    await field(ntfy, "ntfy.token").press("Enter");
    await ntfy.getByRole("img", { name: "QR code" }).waitFor();
    assert.deepEqual(await saved(), before);
  });

  it("removes a service with one click, once the paired phone allows it", async (t) => {
    const { ntfy, farhail, configure, saved, open } = await setUp(t);
    await configure({ ntfy: { serverUrl: ntfy.origin, topic: farhail.topic, after: "0s" } });
    const { page, mishaps } = await open("#channels");
    const card = form(page, "ntfy");
    await card.getByRole("button", { name: "Remove ntfy" }).click();
    await card.getByText("allow the change there").waitFor();
    const request = await farhail.phone.take(asking("ntfy is removed"));
    assert.equal((await saved()).ntfy.topic, farhail.topic);
    await farhail.phone.press(button(request, "Allow"));
    await card.getByText("Not paired").waitFor();
    assert.deepEqual(await saved(), { ntfy: { serverUrl: ntfy.origin } });
    assert.deepEqual(mishaps, []);
  });

  it("says that a variable wins over pairing again", async (t) => {
    const { scope, farhail } = await setUp(t);
    const command = onTerminal(farhail.command("setup", "--web", "--no-browser"));
    const env = { ...command.env, NTFY_TOPIC: farhail.topic };
    const { page } = await visit(
      scope,
      new URL("#channels", await served(scope, { ...command, env })),
    );
    const card = form(page, "ntfy");
    await card.getByRole("button", { name: "Pair again" }).click();
    await card.locator(".result.bad", { hasText: "NTFY_TOPIC wins" }).waitFor();
  });

  it("saves one form while another hangs, and keeps a key through a stray space", async (t) => {
    const { scope, configure, saved, open } = await setUp(t);
    const apiUrl = await service(scope, () => {});
    await configure({ telegram: { apiUrl }, keys: { fal: { apiKey: KEY } } });
    const { page } = await open("#channels");
    const telegram = form(page, "Telegram");
    await field(telegram, "telegram.botToken").fill("1:slow");
    await telegram.getByRole("button", { name: "Pair", exact: true }).click();
    await page.getByRole("link", { name: "Keys" }).click();
    const keys = form(page, "Keys");
    await field(keys, "keys.openai.apiKey").fill(KEY);
    await field(keys, "keys.fal.apiKey").fill(" ");
    await save(keys);
    assert.deepEqual((await saved()).keys, { fal: { apiKey: KEY }, openai: { apiKey: KEY } });
    await page.getByRole("link", { name: "Channels" }).click();
    await telegram.getByRole("button", { name: "Cancel" }).click();
    await telegram.getByText("Cancelled.").waitFor();
  });

  it("keeps another provider's bad value in sight, and a comma in a list", async (t) => {
    const { saved, open } = await setUp(t);
    const { page } = await open("#tts");
    const speech = form(page, "Speech");
    await field(speech, "tts.params.openai.speed").fill("brisk");
    await field(speech, "tts.provider").selectOption("fal-minimax");
    await speech.getByText("More settings").click();
    await field(speech, "tts.params.falMinimax.pronunciationToneList").fill("1,000/a thousand");
    await speech.getByRole("button", { name: "Save", exact: true }).click();
    await speech.locator(".result.bad", { hasText: "Speed (openai)" }).waitFor();
    await speech.getByLabel("Speed (openai)").fill("2");
    await save(speech);
    assert.deepEqual((await saved()).tts.params, {
      openai: { speed: 2 },
      falMinimax: { pronunciationToneList: ["1,000/a thousand"] },
    });
  });

  it("links each address, shows Slack's manifest whole, and explains an old link", async (t) => {
    const { open } = await setUp(t);
    const { page, mishaps } = await open("#channels");
    const addresses = {
      Telegram: "https://t.me/BotFather",
      Slack: "https://api.slack.com/apps",
      Discord: "https://discord.com/developers/applications",
    };
    for (const [title, address] of Object.entries(addresses)) {
      assert.equal(await form(page, title).getByRole("link").getAttribute("href"), address);
    }
    const manifest = JSON.parse(await form(page, "Slack").locator("pre").innerText());
    assert.equal(manifest.settings.socket_mode_enabled, true);

    await page.goto(new URL("/?token=old", page.url()).href);
    await page.getByRole("main").getByText("This link is out of date").waitFor();
    assert.deepEqual(mishaps, []);
  });

  it("says that a key comes from the environment, and labels every control", async (t) => {
    const { open } = await setUp(t);
    const { page } = await open("#keys", { OPENAI_API_KEY: KEY });
    await form(page, "Keys").getByText("From the environment").waitFor();
    assert(!(await page.content()).includes(KEY));
    const unlabelled = "xpath=(//input | //select)[not(@id = //label/@for)]";
    assert.equal(await page.locator(unlabelled).count(), 0);
  });
});
