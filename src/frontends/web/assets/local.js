// The local page. While a person may be aiming at a button, nothing moves: new questions join at
// the end, and closed ones keep their place and size until the page is tidied.

/**
 * @typedef {{text: string, styles: (keyof typeof STYLE_TAGS)[], link?: string}} Run
 * @typedef {{id: string, name: string, size: number}} Attachment
 * @typedef {{id: string, name: string}} Agent
 * @typedef {{id: string, code: string, runs: Run[], agent: string, agentId: string,
 *   mode: "single" | "multiple" | "approval", choices: string[], files: Attachment[],
 *   waiting: boolean, askedAt: string}} Question
 * @typedef {{channel: string, recipient: number | null, again: boolean, state: string,
 *   problem: string | null}} Delivery
 * @typedef {{at: string, kind: string, from: string, code: string | null, runs: Run[],
 *   files: string[], outcome: string, deliveries: Delivery[]}} PastEvent
 * @typedef {{revision: unknown, questions: Question[], agents: Agent[], history: PastEvent[],
 *   channels: string[]}} Overview
 */

const HOLD_MS = 25_000;
const RETRY_MS = 2000;
const TOAST_MS = 8000;
/** A press this soon after a card appears or moves is ignored, as it was aimed at something else. */
const SETTLE_MS = 700;
const STYLE_TAGS = /** @type {const} */ ({
  bold: "strong",
  italic: "em",
  strike: "s",
  code: "code",
  block: "pre",
});

let toastTimer = 0;

/** Shows a message on top of the page, so that nothing moves. @param {string} text */
function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_MS);
}

/** The ids of calls that got no reply, so that trying one again cannot count twice. */
const unconfirmed = /** @type {Map<string, string>} */ (new Map());

/** @template Reply @param {string} path @param {object} body @returns {Promise<Reply>} */
async function callOnce(path, body) {
  const key = JSON.stringify(body);
  const id =
    unconfirmed.get(key) ??
    crypto
      .getRandomValues(new BigUint64Array(2))
      .reduce((digits, part) => digits + part.toString(16).padStart(16, "0"), "");
  unconfirmed.set(key, id);
  const reply = await call(path, { id, ...body });
  unconfirmed.delete(key);
  return reply;
}

/** @param {string} at */
function clockTime(at) {
  const date = new Date(at);
  const today = date.toDateString() === new Date().toDateString();
  const text = date.toLocaleString([], { dateStyle: today ? undefined : "medium", timeStyle: "short" });
  return el("time", { dateTime: at }, text);
}

/** @param {Run} run */
function styled({ text, styles, link: url }) {
  /** @type {Node | string} */
  let content = text;
  for (const style of styles) content = el(STYLE_TAGS[style] ?? "span", {}, content);
  return url ? link(url, content) : content;
}

/** @param {Attachment} file */
function fileButton({ id, name, size }) {
  const amount = size < 1e6 ? `${Math.ceil(size / 1e3)} KB` : `${(size / 1e6).toFixed(1)} MB`;
  const download = async () => {
    const bytes = await (await request(`v1/files/${encodeURIComponent(id)}`)).arrayBuffer();
    // With this type, no browser shows the file as a page of ours.
    const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
    el("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), HOLD_MS);
  };
  return button(`↓ ${name} (${amount})`, () => download().catch((error) => toast(explain(error))), "file");
}

class Card {
  open = true;
  #sending = false;
  #settling = 0;
  #status = el("span", { className: "status", role: "status" });
  #controls = el("fieldset", { className: "stack" });
  #draft = el("input", { type: "text", autocomplete: "off", required: true });

  /** @param {Question} question */
  constructor(question) {
    this.question = question;
    const { code, runs, files, choices, askedAt } = question;
    if (choices.length > 0) this.#controls.append(this.#choices());
    this.#controls.append(this.#typing());
    /** @type {HTMLElement} */
    this.element = el(
      "article",
      { className: "card stack", ariaLabel: `Question ${code}` },
      el("p", { className: "meta" }, el("b", {}, `#${code}`), clockTime(askedAt), this.#status),
      el("div", { className: "prose" }, ...runs.map(styled)),
      files.length > 0 && el("div", { className: "actions" }, ...files.map(fileButton)),
      this.#controls,
    );
  }

  get hasDraft() {
    return this.#draft.value !== "";
  }

  /** @param {Question | undefined} question as it stands now; nothing once it has closed */
  update(question) {
    if (!this.open || this.#sending) return;
    if (question) this.#status.textContent = question.waiting ? "" : "The agent is not waiting now";
    else this.#close("Answered elsewhere, or withdrawn");
  }

  /** Ignores answers for a moment. */
  settle() {
    this.#controls.ariaDisabled = "true";
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => {
      this.#controls.ariaDisabled = null;
    }, SETTLE_MS);
  }

  #choices() {
    const { mode, choices } = this.question;
    if (mode !== "multiple") {
      const buttons = choices.map((choice, index) => {
        const refuses = mode === "approval" && index === choices.length - 1;
        return button(choice, () => this.#answer({ picks: [index] }), refuses ? "danger" : "choice");
      });
      return el("div", { className: "choices" }, ...buttons);
    }
    const boxes = choices.map(() => el("input", { type: "checkbox" }));
    const send = () => {
      const picks = boxes.flatMap((box, index) => (box.checked ? [index] : []));
      return picks.length > 0 ? this.#answer({ picks }) : toast("Tick at least one choice first.");
    };
    const labels = boxes.map((box, index) => el("label", { className: "tick" }, box, choices[index]));
    return el("div", { className: "choices" }, ...labels, button("Send choices", send, "choice"));
  }

  #typing() {
    const { mode, choices } = this.question;
    const usual = choices.length > 0 ? "Or type an answer" : "Type your answer";
    const label = mode === "approval" ? "Or say why not" : usual;
    Object.assign(this.#draft, { placeholder: label, ariaLabel: label });
    const form = el("form", { className: "row" }, this.#draft, el("button", {}, "Send"));
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#answer({ text: this.#draft.value });
    };
    return form;
  }

  /** @param {{picks: number[]} | {text: string}} answer */
  async #answer(answer) {
    if (!this.open || this.#sending || this.#controls.ariaDisabled) return;
    this.#sending = true;
    this.#status.textContent = "Sending…";
    try {
      /** @type {{outcome: string}} */
      const { outcome } = await callOnce("v1/answer", { question: this.question.id, ...answer });
      if ("text" in answer) this.#draft.value = "";
      this.#close(outcome);
    } catch (error) {
      toast(explain(error));
    }
    this.#sending = false;
    showQuestions();
  }

  /** @param {string} outcome */
  #close(outcome) {
    this.open = false;
    this.element.classList.add("closed");
    this.#status.textContent = outcome;
    // The whole outcome fits on top of the controls, but it must not hide a draft there.
    if (!this.hasDraft) this.#controls.append(this.#status);
    // Read-only rather than disabled, so that a draft can still be copied.
    this.#draft.readOnly = true;
    for (const control of this.#controls.querySelectorAll("button, [type=checkbox]")) {
      control.setAttribute("disabled", "");
    }
  }
}

/** The cards, in order of arrival. @type {Map<string, Card>} */
const cards = new Map();
/** @type {Question[]} */
let questions = [];

/** Adds a card to the last group if that is its agent's, and else to a new one. @param {Card} card */
function place(card) {
  const { agent, agentId } = card.question;
  let group = byId("groups").lastElementChild;
  if (group?.getAttribute("data-agent") !== String(agentId)) {
    group = el("section", { className: "group", ariaLabel: agent }, el("h2", {}, agent));
    group.setAttribute("data-agent", agentId);
    byId("groups").append(group);
  }
  group.append(card.element);
  card.settle();
}

function isTidy() {
  const agents = new Set([...cards.values()].map((card) => card.question.agentId));
  return byId("groups").children.length === agents.size && [...cards.values()].every((card) => card.open);
}

/** Drops closed cards, and gives each agent one group. */
function tidy({ keepDrafts = true } = {}) {
  if (isTidy()) return;
  const focused = document.activeElement;
  for (const [id, card] of cards) if (!card.open && !(keepDrafts && card.hasDraft)) cards.delete(id);
  byId("groups").replaceChildren();
  const byAgent = Map.groupBy(cards.values(), (card) => card.question.agentId);
  for (const card of [...byAgent.values()].flat()) place(card);
  if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
}

function isUnattended() {
  const elsewhere = !document.hasFocus() && !document.documentElement.matches(":hover");
  return document.hidden || byId("waiting-panel").hidden || elsewhere;
}

function showQuestions() {
  for (const [id, card] of cards) card.update(questions.find((question) => question.id === id));
  const arrivals = questions.filter(({ id }) => !cards.has(id));
  const hadNoButtons = [...cards.values()].every((card) => !card.open);
  for (const question of arrivals) {
    const card = new Card(question);
    card.update(question);
    cards.set(question.id, card);
    place(card);
  }
  if (isUnattended() || (hadNoButtons && arrivals.length > 0)) tidy();
  const count = [...cards.values()].filter((card) => card.open).length;
  byId("count").textContent = count > 0 ? String(count) : "";
  document.title = count > 0 ? `(${count}) farhail` : "farhail";
  byId("nothing-waiting").hidden = cards.size > 0;
  byId("tidy").hidden = isTidy();
}

const recipient = /** @type {HTMLSelectElement} */ (byId("recipient"));
const message = /** @type {HTMLTextAreaElement} */ (byId("message"));

/** Options are only ever added or greyed, so the recipient never changes by itself. @param {Agent[]} agents */
function showAgents(agents) {
  const [prompt, ...known] = recipient.options;
  if (prompt) prompt.text = agents.length > 0 ? "Choose an agent" : "No agent is running";
  for (const option of known) option.disabled = !agents.some(({ id }) => id === option.value);
  for (const { id, name } of agents) {
    if (!known.some((option) => option.value === id)) recipient.add(new Option(name, id));
  }
}

let telling = false;

/** @param {SubmitEvent} event */
async function tell(event) {
  event.preventDefault();
  if (telling) return;
  telling = true;
  const [text, name] = [message.value, recipient.selectedOptions[0]?.text];
  try {
    await callOnce("v1/tell", { agent: recipient.value, text });
    if (message.value === text) message.value = "";
    toast(`Sent to ${name}.`);
  } catch (error) {
    toast(explain(error));
  }
  telling = false;
}

/** @param {PastEvent} event */
function historyRow({ at, kind, from, code, runs, files, outcome, deliveries }) {
  const badges = deliveries.map(({ channel, recipient, again, state }) =>
    badge(
      `${channel}${recipient ? ` ${recipient}` : ""}: ${state}${again ? " again" : ""}`,
      state === "sent" ? "good" : state === "failed" ? "bad" : "",
    ),
  );
  return el(
    "li",
    {},
    el(
      "p",
      { className: "meta" },
      el("b", {}, from),
      el("span", {}, code ? `${kind} #${code}` : kind),
      clockTime(at),
    ),
    el("div", { className: "prose" }, ...runs.map(styled)),
    files.length > 0 && el("p", { className: "muted" }, `Files: ${files.join(", ")}`),
    el("p", { className: "actions muted" }, el("span", {}, outcome), ...badges),
    ...deliveries.map(({ problem }) => problem && el("p", { className: "result bad" }, problem)),
  );
}

let shownHistory = "";

/** @param {Overview} overview */
function show(overview) {
  questions = overview.questions;
  showQuestions();
  showAgents(overview.agents);
  // Drawing the same rows again would drop a selection that is being copied.
  if (shownHistory !== JSON.stringify(overview.history)) {
    shownHistory = JSON.stringify(overview.history);
    byId("events").replaceChildren(...overview.history.map(historyRow).reverse());
  }
  byId("no-history").hidden = overview.history.length > 0;
  byId("channels").textContent =
    overview.channels.length > 0
      ? `Questions also go to: ${overview.channels.join(", ")}.`
      : "No phone is paired. To pair one, run farhail setup.";
}

/** @param {string} text @param {"good" | "bad"} tone */
function showConnection(text, tone) {
  const status = byId("connection");
  if (status.textContent !== text) Object.assign(status, { textContent: text, className: `badge ${tone}` });
}

async function follow() {
  /** @type {unknown} */
  let seen;
  for (;;) {
    try {
      // The timeout detects a connection that died without closing, such as after sleep.
      const limit = AbortSignal.timeout(HOLD_MS + 10_000);
      /** @type {Overview} */
      const overview = await call("v1/overview", { seen, holdMs: HOLD_MS }, limit);
      seen = overview.revision;
      show(overview);
      showConnection("Live", "good");
    } catch (error) {
      seen = undefined;
      if (error instanceof Refusal && [401, 403].includes(error.status)) {
        showConnection("This link no longer works", "bad");
        return toast(error.message);
      }
      showConnection("Connection lost. Retrying…", "bad");
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

byId("tell").onsubmit = tell;
byId("tidy").onclick = () => {
  tidy({ keepDrafts: false });
  showQuestions();
};
document.onvisibilitychange = () => document.hidden && showQuestions();
window.onhashchange = () => showTab(location.hash || "#waiting");
if (!showTab(location.hash)) showTab("#waiting");
follow();
