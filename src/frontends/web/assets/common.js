// What both pages share. It is served ahead of the page's own script, in the same module.
// biome-ignore-all lint/correctness/noUnusedVariables: the page's script uses them.

const TOKEN = new URLSearchParams(location.search).get("token") ?? "";

/** farhail received the request and refused it. */
class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} path @param {RequestInit} [options] */
async function request(path, options = {}) {
  const headers = { Authorization: `Bearer ${TOKEN}`, ...options.headers };
  const response = await fetch(path, { ...options, headers });
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  throw new Refusal(response.status, body?.message ?? `farhail answered ${response.status}.`);
}

/**
 * @template Reply
 * @param {string} path @param {object} body @param {AbortSignal} [signal]
 * @returns {Promise<Reply>}
 */
async function call(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const options = { method: "POST", headers, body: JSON.stringify(body), signal };
  return (await request(path, options)).json();
}

/** @param {unknown} error */
function explain(error) {
  return error instanceof Refusal
    ? error.message
    : "Cannot reach farhail. If it has stopped, start it again and open its new link.";
}

/**
 * Makes an element. Strings become text nodes, so they are never read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>>} properties
 * @param {...(Node | string | false | null | undefined)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} label @param {() => unknown} onclick */
function button(label, onclick, className = "") {
  return el("button", { type: "button", className, onclick }, label);
}

/** @param {string} text @param {"" | "good" | "warn" | "bad"} tone */
function badge(text, tone = "") {
  return el("span", { className: `badge ${tone}` }, text);
}

/** Makes a link, unless the address could run a script. @param {string} url @param {Node | string} label */
function link(url, label, className = "") {
  if (/^\s*(javascript|data|blob|vbscript):/i.test(url) || !/^[a-z][a-z0-9+.-]*:/i.test(url)) {
    return el("span", {}, label);
  }
  return el("a", { href: url, title: url, target: "_blank", rel: "noreferrer", className }, label);
}

/** @param {string} id */
function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

const TABS = [...byId("tabs").querySelectorAll("a")];

/** Shows the tab that a fragment names, and says whether there is one. @param {string} fragment */
function showTab(fragment) {
  if (!TABS.some((tab) => tab.hash === fragment)) return false;
  for (const tab of TABS) {
    tab.ariaCurrent = tab.hash === fragment ? "page" : null;
    byId(`${tab.hash.slice(1)}-panel`).hidden = tab.hash !== fragment;
  }
  return true;
}
