/** The messages of the open thread. The kernel sends only the parts of an item that changed. */

import { button, h, icon, markup } from "./dom.js";

/**
 * @typedef {object} Item
 * @property {number} id Its place in the thread.
 * @property {string} kind
 * @property {string} title Only a card that folds has one.
 * @property {string} state
 * @property {string} note
 * @property {boolean} open
 * @property {number} keep How many of its parts stay as they are.
 * @property {string[]} parts The HTML of the rest.
 */

/** @type {Record<string, string>} */
const SPEAKERS = { user: "You", reply: "Local Code" };
const NEAR_THE_END = 24;
// Items are kept in blocks, so that the browser can pass over whole blocks that are out of sight.
const BLOCK = 40;

export class Transcript {
  /** @type {Map<number, Entry>} */
  #entries = new Map();
  /** @type {Map<number, HTMLElement>} */
  #blocks = new Map();
  #first = 0;
  #following = true;
  #lastTop = 0;
  #loading = false;

  /**
   * @param {import("./link.js").Link} link
   * @param {HTMLElement} before
   * @param {HTMLElement} after
   */
  constructor(link, before, after) {
    this.link = link;
    this.earlier = button("Show earlier messages", () => this.#loadEarlier());
    this.earlier.hidden = true;
    this.log = h("div", { class: "lc-log", role: "log", "aria-label": "Conversation" });
    const content = h("div", { class: "lc-content" }, before, this.earlier, this.log, after);
    this.node = h("div", { class: "lc-scroller", onscroll: () => this.#scrolled() }, content);
    const observer = new ResizeObserver(() => this.#following && this.follow());
    observer.observe(content);
    observer.observe(this.node);
  }

  get empty() {
    return this.#entries.size === 0;
  }

  /** @param {number} first */
  reset(first) {
    this.#entries.clear();
    this.#blocks.clear();
    this.log.replaceChildren();
    this.#startAt(first);
    this.#following = true;
  }

  /** @param {Item[]} items */
  update(items) {
    for (const item of items.filter(({ id }) => id >= this.#first)) {
      const entry = this.#entries.get(item.id);
      if (entry) entry.update(item);
      else this.#add(item, "append");
    }
  }

  follow() {
    this.#following = true;
    this.node.scrollTop = this.empty ? 0 : this.node.scrollHeight;
    this.#lastTop = this.node.scrollTop;
  }

  /**
   * @param {Item} item
   * @param {"append" | "prepend"} end
   */
  #add(item, end) {
    const entry = new Entry(item);
    this.#entries.set(item.id, entry);
    const number = Math.floor(item.id / BLOCK);
    const block = this.#blocks.get(number) ?? h("div", { class: "lc-block" });
    if (!this.#blocks.has(number)) this.log[end](block);
    this.#blocks.set(number, block);
    block[end](entry.node);
    // It is passed over only once it has been laid out, so that its height is known and nothing jumps.
    block.classList.remove("lc-measured");
    requestAnimationFrame(() => requestAnimationFrame(() => block.classList.add("lc-measured")));
  }

  /** @param {number} first */
  #startAt(first) {
    this.#first = first;
    this.earlier.hidden = first === 0;
  }

  #scrolled() {
    const { scrollTop, scrollHeight, clientHeight } = this.node;
    if (scrollHeight - scrollTop - clientHeight < NEAR_THE_END) this.#following = true;
    else if (scrollTop < this.#lastTop) this.#following = false;
    this.#lastTop = scrollTop;
    if (!this.#following && scrollTop < clientHeight) this.#loadEarlier();
  }

  async #loadEarlier() {
    const before = this.#first;
    if (this.#loading || before === 0) return;
    this.#loading = true;
    /** @type {Item[]} */
    const items = await this.link.call("earlier", { before }).finally(() => {
      this.#loading = false;
    });
    if (before !== this.#first) return;
    const fromEnd = this.node.scrollHeight - this.node.scrollTop;
    for (const item of items.toReversed()) this.#add(item, "prepend");
    this.#startAt(before - items.length);
    this.node.scrollTop = this.node.scrollHeight - fromEnd;
  }
}

class Entry {
  body = h("div", { class: "lc-body" });
  title = h("span", { class: "lc-title" });
  mark = h("span", { class: "lc-mark", role: "img" });
  note = h("div", { class: "lc-note" });
  /** @type {boolean | undefined} */
  #opened;

  /** @param {Item} item */
  constructor(item) {
    this.card = item.title ? h("details", {}, h("summary", {}, this.mark, this.title), this.body) : undefined;
    const attributes = { class: `lc-item lc-${item.kind}`, "aria-label": SPEAKERS[item.kind] };
    this.node = h("article", attributes, this.card ?? this.body, this.note);
    this.update(item);
  }

  /** @param {Item} item */
  update({ title, state, note, open, keep, parts }) {
    while (this.body.childElementCount > keep) this.body.lastElementChild?.remove();
    this.body.append(...parts.map(markup));
    this.node.hidden = !this.card && !this.body.hasChildNodes();
    this.note.textContent = note;
    if (!this.card) return;
    this.node.hidden = !title;
    this.title.textContent = title;
    this.title.title = title;
    // The user's own folding stands until the kernel changes its mind.
    if (open !== this.#opened) this.card.open = this.#opened = open;
    if (state === this.node.dataset.state) return;
    this.node.dataset.state = state;
    this.mark.ariaLabel = state;
    this.mark.replaceChildren(state === "running" ? "" : icon(state === "done" ? "check" : "close"));
  }
}
