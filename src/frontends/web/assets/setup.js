// The set-up page. Channels, providers and fields all come from farhail.

/**
 * @typedef {{service: string, title: string, explanation: string, toPaste: string | null,
 *   paired: boolean, removable: boolean, fields: Field[]}} Channel
 * @typedef {{fields: Field[], providers: {name: string, fields: Field[]}[], problem?: string}} Speech
 * @typedef {{configPath: string, missing: string[], problem?: string, needsApproval: boolean,
 *   channels: Channel[], speech: Speech, keys: Field[]}} State
 * @typedef {{instructions: string, links: {label: string, url: string}[], qr: string | null,
 *   approval: string | null}} Pairing
 * @typedef {{ok: boolean, message: string}} Result
 * @typedef {{stop: AbortController, note: string, pairing?: Pairing}} Job
 * @typedef {(job: Job) => Promise<Result>} Work
 * @typedef {[label: string, work: Work, className?: string]} Action
 */

/** Each form's last result. @type {Map<string, Result>} */
const results = new Map();
/** What each form is waiting for. No form waits for another. @type {Map<string, Job>} */
const jobs = new Map();
/** @type {State} */
let state;
let testText = "";

/** Runs `send` with a form's edits, and forgets those that it took.
 * @template Reply @param {string} form
 * @param {(changes: Record<string, string | null>) => Promise<Reply>} send */
async function withChanges(form, send) {
  const sent = [...edits].filter(([id]) => id.startsWith(`${form}/`));
  const reply = await send(Object.fromEntries(sent.map(([id, value]) => [id.slice(form.length + 1), value])));
  for (const [id, value] of sent) if (edits.get(id) === value) edits.delete(id);
  return reply;
}

/** Makes a call that changes the settings, and shows them as they are now.
 * @param {string} form @param {Job} job @param {string} path @param {string} done @returns {Promise<Result>} */
async function change(form, job, path, done) {
  if (state.needsApproval && state.channels.some(({ service }) => service === form)) {
    job.note = "Working… If your paired phone asks, allow the change there.";
    draw();
  }
  /** @type {State & {warnings: string[]}} */
  const edited = await withChanges(form, (changes) =>
    call(path, { service: form, changes }, job.stop.signal),
  );
  state = edited;
  const ok = edited.warnings.length === 0;
  return { ok, message: [done, ...(ok ? ["It applies at once."] : edited.warnings)].join(" ") };
}

/** @param {string} form @returns {Work} */
function save(form) {
  return (job) => change(form, job, "api/save", "Saved.");
}

/** @param {string} form @returns {Work} */
function saveAndTest(form) {
  return async (job) => {
    const saved = await save(form)(job);
    if (!saved.ok) return saved;
    job.note = "Testing…";
    draw();
    return call("api/test", { what: form, text: form === "speech" ? testText : null }, job.stop.signal);
  };
}

/** @param {string} service @returns {Work} */
function pair(service) {
  return async (job) => {
    const { signal } = job.stop;
    /** @type {Result} */
    const result = await withChanges(service, async (changes) => {
      job.pairing = await call("api/pair", { service, changes }, signal);
      draw();
      byId(`${service}-pairing`).focus();
      return call("api/paired", { service }, signal);
    });
    state = await call("api/state", {});
    return result;
  };
}

/** Runs `work` in place of whatever the form was waiting for, and shows under the form how it went.
 * @param {string} form @param {Work} work */
async function attempt(form, work) {
  jobs.get(form)?.stop.abort();
  const job = { stop: new AbortController(), note: "Working…" };
  jobs.set(form, job);
  results.delete(form);
  draw();
  const result = await work(job).catch(async (error) => {
    // The settings may have been saved just before the error, or may have caused it.
    state = await call("api/state", {}).catch(() => state);
    return { ok: false, message: job.stop.signal.aborted ? "Cancelled." : explain(error) };
  });
  if (jobs.get(form) !== job) return;
  jobs.delete(form);
  results.set(form, result);
  draw();
}

/** Turns each web address in the text into a link. @param {string} text */
function linked(text) {
  const parts = text.split(/(https?:\/\/[^\s)”]*[^\s)”.,:;])/);
  return parts.map((part, index) => (index % 2 === 1 ? link(part, part) : part));
}

/** @param {string} form */
function outcome(form) {
  const [job, result] = [jobs.get(form), results.get(form)];
  const tone = result && (result.ok ? "good" : "bad");
  const text = job?.pairing ? "" : (job?.note ?? result?.message ?? "");
  const className = `result prose ${tone ?? ""}`;
  return el("p", { id: `${form}-result`, className, role: "status" }, ...linked(text));
}

/**
 * The first action is the main one, which Enter does too.
 * @param {string} form @param {string} title @param {HTMLElement | null} status
 * @param {(Node | false | null | undefined)[]} content
 * @param {[Action, ...Action[]]} actions
 */
function formCard(form, title, status, content, actions = [["Save", save(form)]]) {
  const buttons = actions.map(([label, work, className = ""], index) => {
    const id = `${form}: ${label}`;
    if (index === 0) return el("button", { id, className: "primary" }, label);
    return el("button", { id, className, type: "button", onclick: () => attempt(form, work) }, label);
  });
  const job = jobs.get(form);
  const card = el(
    "form",
    { className: "card stack", ariaLabel: title },
    el("div", { className: "spread" }, el("h2", {}, title), status),
    ...content,
    el("div", { className: "actions" }, ...buttons, job && button("Cancel", () => job.stop.abort(), "quiet")),
    outcome(form),
  );
  card.onsubmit = (event) => {
    event.preventDefault();
    attempt(form, actions[0][1]);
  };
  return card;
}

/** @param {string} text */
function muted(text) {
  return el("p", { className: "muted prose" }, ...linked(text));
}

/** @param {string} text */
function textToPaste(text) {
  const copy = button("Copy", async () => {
    await navigator.clipboard.writeText(text);
    copy.textContent = "Copied";
  });
  return el("div", { className: "to-paste" }, el("pre", { tabIndex: 0 }, text), copy);
}

/** @param {string} service @param {Pairing} pairing */
function pairingSteps(service, { instructions, links, qr, approval }) {
  return el(
    "div",
    { id: `${service}-pairing`, className: "pairing", tabIndex: -1 },
    qr &&
      el(
        "figure",
        {},
        el("img", { src: qr, alt: "QR code to scan with your phone" }),
        el("figcaption", { className: "hint centred" }, links[0]?.label),
      ),
    el(
      "div",
      { className: "stack" },
      el("p", { className: "prose" }, instructions),
      el("div", { className: "actions links" }, ...links.map(({ url, label }) => link(url, label))),
      el("p", { className: "notice" }, approval),
      el("div", { className: "actions" }, badge("Waiting for your phone…", "warn")),
    ),
  );
}

/** @param {Channel} channel */
function channelCard({ service, title, explanation, toPaste, paired, removable, fields }) {
  const status = paired ? badge("Paired", "good") : badge("Not paired");
  const pairing = jobs.get(service)?.pairing;
  const content = [
    muted(explanation),
    toPaste !== null && textToPaste(toPaste),
    ...fieldRows(service, fields),
    pairing && pairingSteps(service, pairing),
  ];
  /** @type {[Action, ...Action[]]} */
  const actions = [
    ["Save", save(service)],
    ["Save and test", saveAndTest(service)],
  ];
  if (paired) actions.push(["Pair again", pair(service)]);
  else actions.unshift(["Pair", pair(service)]);
  if (removable) {
    actions.push([`Remove ${title}`, (job) => change(service, job, "api/remove", "Removed."), "danger"]);
  }
  return formCard(service, title, status, content, actions);
}

/** @param {Field} field */
function isMisc(field) {
  return field.key.startsWith("misc.");
}

/** @param {Speech} speech */
function speechCard({ fields, providers, problem }) {
  const provider = fields.find(({ key }) => key === PROVIDER_KEY);
  const chosen = (edits.get(`speech/${PROVIDER_KEY}`) ?? provider?.value) || provider?.default;
  const parameters = providers.find(({ name }) => name === chosen)?.fields ?? [];
  // Saving includes these too, so they stay visible.
  const editedElsewhere = providers
    .flatMap(({ name, fields }) => (name === chosen ? [] : fields))
    .filter(({ key }) => edits.has(`speech/${key}`))
    .map((field) => ({ ...field, label: `${field.label} (${field.provider})`, advanced: false }));
  const sample = el("input", {
    id: "test-text",
    type: "text",
    value: testText,
    placeholder: "A short greeting",
  });
  sample.oninput = () => {
    testText = sample.value;
  };
  const content = [
    muted("Agents can speak aloud on this machine. With no key, the system voice speaks."),
    el("p", { className: "notice" }, problem),
    ...fieldRows("speech", [...fields.filter((field) => !isMisc(field)), ...parameters, ...editedElsewhere]),
    el("div", { className: "field" }, el("label", { htmlFor: sample.id }, "Text for the test"), sample),
  ];
  return formCard("speech", "Speech", null, content, [
    ["Save", save("speech")],
    ["Save and test", saveAndTest("speech")],
  ]);
}

/** Finds where a setting is edited. @param {string} key */
function locate(key) {
  const forms = [
    ...state.channels.map(({ service, title, fields }) => ({
      tab: "#channels",
      form: service,
      title,
      fields,
    })),
    { tab: "#keys", form: "keys", title: "", fields: state.keys },
  ];
  for (const { tab, form, title, fields } of forms) {
    const field = fields.find((each) => each.key === key);
    if (field)
      return { tab, id: `${form}/${field.key}`, label: title ? `${title}: ${field.label}` : field.label };
  }
  return { tab: "#channels", id: "", label: key };
}

/** @param {string} key */
function missingChip(key) {
  const { tab, id, label } = locate(key);
  const go = () => {
    location.hash = tab;
    showTab(tab);
    const input = document.getElementById(id);
    input?.closest("details")?.setAttribute("open", "");
    input?.focus();
  };
  return button(label, go, "chip");
}

/** @param {Element | null} element */
function takesText(element) {
  return element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
}

function draw() {
  const focused = document.activeElement;
  const { configPath, missing, problem, channels, speech, keys } = state;
  byId("problem").textContent = problem ?? "";
  byId("config-path").replaceChildren("Settings are saved in ", el("code", {}, configPath));
  byId("missing").replaceChildren(
    ...(missing.length > 0 ? ["Not set yet:", ...missing.map(missingChip)] : []),
  );
  byId("channels-panel").replaceChildren(...channels.map(channelCard));
  byId("tts-panel").replaceChildren(speechCard(speech));
  const aboutKeys = muted("A saved key is never shown here again.");
  byId("keys-panel").replaceChildren(formCard("keys", "Keys", null, [aboutKeys, ...fieldRows("keys", keys)]));
  const misc = fieldRows("misc", speech.fields.filter(isMisc));
  byId("misc-panel").replaceChildren(formCard("misc", "Other", null, misc));
  const successor = document.getElementById(focused?.id ?? "");
  successor?.focus({ preventScroll: true });
  if (takesText(focused) && takesText(successor)) {
    successor.setSelectionRange(focused.selectionStart, focused.selectionEnd);
  }
}

function followFragment() {
  if (showTab(location.hash)) return;
  const channel = state.channels.find(({ service }) => location.hash === `#${service}`);
  const needy = state.missing.map((key) => locate(key).tab);
  showTab(!channel && needy.length > 0 && !needy.includes("#channels") ? "#keys" : "#channels");
  if (channel) byId(`${channel.service}-result`).closest("form")?.scrollIntoView({ block: "nearest" });
}

async function start() {
  try {
    state = await call("api/state", {});
  } catch (error) {
    byId("problem").textContent = explain(error);
    return;
  }
  draw();
  followFragment();
  window.onhashchange = followFragment;
}

start();
