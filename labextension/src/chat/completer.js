/** Completion of `/commands`, `$skills` and `@variables` in the message box. */

import { h, isEnter } from "./dom.js";

/** @typedef {{ name: string, about: string }} Suggestion */

const WORD = /(?:^\/|(?<=^|[\s(])[$@])[\p{L}\p{N}_-]*$/u;
const MOST = 50;
let made = 0;

export class Completer {
  node = h("ul", { class: "lc-completer", role: "listbox", "aria-label": "Suggestions", hidden: true });
  /** @type {Suggestion[]} */
  #shown = [];
  #chosen = 0;
  /** @type {{ sign: string, all: Promise<Suggestion[]> } | undefined} */
  #fetched;

  /**
   * @param {HTMLTextAreaElement} box
   * @param {import("./link.js").Link} link
   */
  constructor(box, link) {
    this.box = box;
    this.link = link;
    this.node.id = `lc-completer-${Date.now()}-${made++}`;
    box.setAttribute("aria-controls", this.node.id);
    box.setAttribute("aria-autocomplete", "list");
    box.addEventListener("input", () => this.#suggest());
    box.addEventListener("blur", () => this.close());
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} Whether the key was for the list.
   */
  handle(event) {
    const chosen = this.#shown[this.#chosen];
    if (!chosen || event.isComposing) return false;
    if (event.key === "ArrowDown") this.#choose(this.#chosen + 1);
    else if (event.key === "ArrowUp") this.#choose(this.#chosen - 1);
    else if (event.key === "Escape") this.close();
    else if (event.key === "Tab" || (isEnter(event) && chosen.name !== this.#word)) this.#accept(chosen);
    else return false;
    return true;
  }

  close() {
    this.#fetched = undefined;
    this.#list([]);
  }

  get #word() {
    return this.box.value.slice(0, this.box.selectionStart).match(WORD)?.[0] ?? "";
  }

  async #suggest() {
    const word = this.#word;
    if (!word) return this.close();
    const sign = word.charAt(0);
    if (this.#fetched?.sign !== sign) {
      this.#fetched = { sign, all: this.link.call("completions", { sign }).catch(() => []) };
    }
    const all = await this.#fetched.all;
    if (word !== this.#word || !this.#fetched) return;
    const matches = all.filter(({ name }) => name.toLowerCase().startsWith(word.toLowerCase()));
    this.#list(matches.sort((a, b) => Number(b.name === word) - Number(a.name === word)).slice(0, MOST));
  }

  /** @param {Suggestion[]} suggestions */
  #list(suggestions) {
    this.#shown = suggestions;
    this.node.hidden = !suggestions.length;
    this.node.replaceChildren(...suggestions.map((each, place) => this.#row(each, place)));
    this.box.removeAttribute("aria-activedescendant");
    if (suggestions.length) this.#choose(0);
  }

  /**
   * @param {Suggestion} suggestion
   * @param {number} place
   */
  #row(suggestion, place) {
    const onmousedown = (/** @type {Event} */ event) => {
      event.preventDefault(); // The box keeps the focus.
      this.#accept(suggestion);
    };
    const attributes = {
      role: "option",
      id: `${this.node.id}-${place}`,
      title: suggestion.about,
      onmousedown,
    };
    return h("li", attributes, h("code", {}, suggestion.name), h("span", {}, suggestion.about));
  }

  /** @param {number} place */
  #choose(place) {
    const rows = [...this.node.children];
    this.#chosen = (place + rows.length) % rows.length;
    for (const [each, row] of rows.entries()) row.ariaSelected = String(each === this.#chosen);
    rows[this.#chosen]?.scrollIntoView({ block: "nearest" });
    this.box.setAttribute("aria-activedescendant", `${this.node.id}-${this.#chosen}`);
  }

  /** @param {Suggestion} suggestion */
  #accept({ name }) {
    const end = this.box.selectionStart;
    this.box.setRangeText(`${name} `, end - this.#word.length, end, "end");
    this.box.dispatchEvent(new Event("input"));
  }
}
