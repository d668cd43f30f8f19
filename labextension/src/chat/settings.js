/** The Settings view. The kernel makes its rows from the one table of settings. */

import { button, fill, h, latest } from "./dom.js";

/**
 * @typedef {object} Row
 * @property {string} key
 * @property {string} label
 * @property {"choice" | "toggle" | "slider" | "text" | "secret"} kind
 * @property {any} value
 * @property {string} hint
 * @property {string} placeholder
 * @property {boolean} [locked]
 * @property {boolean} [removable]
 * @property {{ value: string, label: string }[]} choices
 * @property {Record<string, number>} range
 */

/** @typedef {{ rows: Row[], speeds: Record<string, string> | null }} Page */

let made = 0;

export class SettingsView {
  #prefix = `lc-setting-${Date.now()}-${made++}`;
  /** @type {Map<string, { look: string, node: HTMLElement }>} */
  #drawn = new Map();

  /** @param {import("./chat.js").Chat} chat */
  constructor(chat) {
    this.chat = chat;
    this.refresh = latest(
      () => chat.attempt("settings"),
      (page) => page && this.#draw(page),
    );
    this.speed = h("section", { class: "lc-speed", "aria-label": "Avg. Speed" });
    this.rows = h("div", { class: "lc-settings" });
    this.models = h("datalist", { id: `${this.#prefix}-models` });
    this.account = h("div", { class: "lc-hint" });
    const footnote = h("p", { class: "lc-hint" }, "Settings apply to every project, from your next message.");
    this.node = h("div", { class: "lc-view" }, this.speed, this.rows, footnote, this.models);
    // These two may wait on a service, so the rows do not wait for them.
    this.loadAccount = latest(
      () => chat.link.call("account").catch((error) => error.message),
      (text) => fill(this.account, text),
    );
    this.loadModels = latest(
      () => chat.link.call("models").catch(() => []),
      (/** @type {Row["choices"]} */ models) => fill(this.models, ...models.map(option)),
    );
  }

  /** @param {Page} page */
  #draw({ rows, speeds }) {
    const figures = Object.entries(speeds ?? {}).map(([name, rate]) =>
      h("div", {}, h("dt", {}, name), h("dd", {}, rate)),
    );
    this.speed.hidden = !speeds;
    const measure = button("Model Speed", () => this.chat.send("/speed"));
    fill(this.speed, h("header", {}, h("h3", {}, "Avg. Speed"), measure), h("dl", {}, ...figures));
    // Rows that look the same stay in place, with the focus and whatever is being typed in them.
    const focused = this.rows.querySelector(":focus")?.id;
    const nodes = rows.map((row) => this.#nodeFor(row));
    for (const old of [...this.rows.children]) if (!nodes.some((node) => node === old)) old.remove();
    for (const [place, node] of nodes.entries()) {
      if (this.rows.children[place] !== node) this.rows.insertBefore(node, this.rows.children[place] ?? null);
    }
    if (focused) /** @type {HTMLElement | null} */ (this.rows.querySelector(`[id="${focused}"]`))?.focus();
    this.loadAccount();
    this.loadModels();
  }

  /** @param {Row} row */
  #nodeFor(row) {
    const look = JSON.stringify(row);
    const drawn = this.#drawn.get(row.key);
    if (drawn?.look === look) return drawn.node;
    const node = this.#row(row);
    this.#drawn.set(row.key, { look, node });
    return node;
  }

  /** @param {Row} row */
  #row(row) {
    const control = controlFor(row);
    control.id = `${this.#prefix}-${row.key}`;
    control.disabled = Boolean(row.locked);
    if (row.key === "model") control.setAttribute("list", this.models.id);
    const fault = h("div", { class: "lc-fault", role: "alert" });
    const shown = row.kind === "slider" && h("output", {}, tokens(row.value));
    if (shown) control.oninput = () => fill(shown, tokens(control.value));
    const save = async (/** @type {string | boolean} */ value) => {
      try {
        await this.chat.link.call("set_setting", { key: row.key, value });
        // A slider or list may be in mid-gesture. What was typed is replaced by what was made of it.
        const now = row.kind === "slider" ? Number(value) : value;
        if (row.kind === "text" || row.kind === "secret") this.#drawn.delete(row.key);
        else this.#drawn.set(row.key, { look: JSON.stringify({ ...row, value: now }), node });
        this.refresh();
      } catch (error) {
        fill(fault, /** @type {Error} */ (error).message);
      }
    };
    control.onchange = () => save(row.kind === "toggle" ? control.matches(":checked") : control.value);
    const remove = row.removable && button("Remove", () => save(""));
    /** @type {HTMLElement} */
    const node = h(
      "div",
      { class: `lc-setting lc-${row.kind}` },
      h("div", { class: "lc-label" }, h("label", { for: control.id }, row.label), shown, remove),
      control,
      row.hint && h("div", { class: "lc-hint" }, row.hint),
      row.key === "provider" && this.account,
      fault,
    );
    return node;
  }
}

/** @param {Row} row */
function controlFor({ kind, value, choices, range, placeholder }) {
  if (kind === "toggle") return h("input", { type: "checkbox", role: "switch", checked: value });
  if (kind === "slider") return h("input", { type: "range", ...range, value });
  if (kind === "choice") {
    return Object.assign(h("select", { class: "lc-input" }, ...choices.map(option)), { value });
  }
  const type = kind === "secret" ? "password" : "text";
  return h("input", {
    class: "lc-input",
    type,
    value,
    placeholder,
    autocomplete: "off",
    spellcheck: "false",
  });
}

/** @param {{ value: string, label: string }} choice */
function option({ value, label }) {
  return h("option", { value }, label);
}

/** @param {string | number} count */
function tokens(count) {
  return Number(count) ? `${Number(count).toLocaleString()} tokens` : "Off";
}
