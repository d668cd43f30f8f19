/** The project's threads: search, open, rename, export and delete. */

import { button, fill, h, iconButton, isEnter, latest } from "./dom.js";

/** @typedef {{ id: string, title: string, updated: number }} Thread */

export class ThreadsView {
  /** @param {import("./chat.js").Chat} chat */
  constructor(chat) {
    this.chat = chat;
    this.refresh = latest(
      () => chat.attempt("threads", { search: this.search.value }),
      (threads) => this.#list(threads ?? []),
    );
    const label = "Search threads";
    /** @type {HTMLInputElement} */
    this.search = h("input", { class: "lc-input", type: "search", "aria-label": label, placeholder: label });
    this.search.oninput = this.refresh;
    this.rows = h("ul", { class: "lc-rows", "aria-label": "Threads" });
    this.node = h("div", { class: "lc-view" }, this.search, this.rows);
  }

  /** @param {Thread[]} threads */
  #list(threads) {
    const none = this.search.value ? "No thread matches." : "No threads yet.";
    fill(
      this.rows,
      ...threads.map((thread) => this.#row(thread)),
      !threads.length && h("li", { class: "lc-hint" }, none),
    );
  }

  /** @param {Thread} thread */
  #row(thread) {
    const when = new Date(thread.updated * 1000).toLocaleString([], {
      dateStyle: "medium",
      timeStyle: "short",
    });
    const open = () => this.chat.send(`/open ${thread.id}`);
    /** @type {HTMLElement} */
    const row = h(
      "li",
      { "aria-current": thread.id === this.chat.status?.thread && "true" },
      h(
        "button",
        { type: "button", class: "lc-row", onclick: open },
        h("span", {}, thread.title),
        h("small", {}, when),
      ),
      iconButton("rename", "Rename", () => this.#rename(thread, row)),
      iconButton("export", "Export", () => this.#export(thread)),
      iconButton("delete", "Delete", () => this.#confirmDelete(thread, row)),
    );
    return row;
  }

  /**
   * @param {Thread} thread
   * @param {HTMLElement} row
   */
  #rename({ id, title }, row) {
    const name = h("input", { class: "lc-input", "aria-label": "Thread name", value: title });
    const save = () => this.#change("rename_thread", { id, title: name.value });
    name.onkeydown = (event) => {
      if (isEnter(event)) save();
      if (event.key !== "Escape") return;
      event.preventDefault();
      this.#relist();
    };
    fill(row, name, button("Save", save, { primary: true }));
    name.focus();
    name.select();
  }

  /**
   * @param {Thread} thread
   * @param {HTMLElement} row
   */
  #confirmDelete({ id, title }, row) {
    const keep = button("Cancel", () => this.#relist());
    const remove = button("Delete", () => this.#change("delete_thread", { id }));
    remove.classList.add("lc-danger");
    fill(
      row,
      h("span", { class: "lc-row" }, h("span", {}, title), h("small", {}, "Delete for good?")),
      remove,
      keep,
    );
    keep.focus();
  }

  /**
   * @param {string} method
   * @param {Record<string, string>} params
   */
  async #change(method, params) {
    await this.chat.attempt(method, params);
    this.#relist();
  }

  #relist() {
    this.search.focus();
    this.refresh();
  }

  /** @param {Thread} thread */
  async #export({ id, title }) {
    const text = await this.chat.attempt("export_thread", { id });
    if (text === undefined) return;
    const href = URL.createObjectURL(new Blob([text], { type: "text/markdown" }));
    h("a", { href, download: `${title.slice(0, 60)}.md` }).click();
    URL.revokeObjectURL(href);
  }
}
