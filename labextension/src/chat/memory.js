/** The instruction and memory files of any of the user's projects: search, preview and edit. */

import { button, fill, h, latest, markup } from "./dom.js";

/** @typedef {{ path: string, name: string, about: string }} Listed */

export class MemoryView {
  /** An open editor is left as it is when the view is shown again. */
  #editing = false;

  /** @param {import("./chat.js").Chat} chat */
  constructor(chat) {
    this.chat = chat;
    this.load = latest(
      () => chat.attempt("files", { project: this.project.value, search: this.search.value }),
      (found) => found && this.#list(found),
    );
    const label = "Search files";
    /** @type {HTMLSelectElement} */
    this.project = h("select", { class: "lc-input", "aria-label": "Project" });
    /** @type {HTMLInputElement} */
    this.search = h("input", { class: "lc-input", type: "search", "aria-label": label, placeholder: label });
    this.project.onchange = this.search.oninput = this.load;
    this.rows = h("ul", { class: "lc-rows", "aria-label": "Files" });
    this.file = h("section", { class: "lc-file" });
    this.node = h("div", { class: "lc-view" }, this.project, this.search, this.rows, this.file);
  }

  refresh() {
    if (!this.#editing) fill(this.file);
    this.load();
  }

  /** @param {string} path A file of the notebook's own project. */
  openOwn(path) {
    this.#open("", { path, name: path.split(/[\\/]/).pop() ?? path, about: "" });
  }

  /** @param {{ projects: { path: string, name: string }[], project: string, files: Listed[] }} found */
  #list({ projects, project, files }) {
    fill(this.project, ...projects.map(({ path, name }) => h("option", { value: path }, name)));
    this.project.value = project;
    const row = (/** @type {Listed} */ file) => {
      const attributes = {
        type: "button",
        class: "lc-row",
        title: file.path,
        onclick: () => this.#open(project, file),
      };
      return h("li", {}, h("button", attributes, h("span", {}, file.name), h("small", {}, file.about)));
    };
    fill(this.rows, ...files.map(row), !files.length && h("li", { class: "lc-hint" }, "No file matches."));
  }

  /** @param {string} path */
  #markOpen(path) {
    for (const row of this.rows.children) {
      row.ariaCurrent = row.querySelector("button")?.title === path ? "true" : null;
    }
  }

  /**
   * @param {string} project
   * @param {Listed} file
   */
  async #open(project, file) {
    if (this.#editing) return this.chat.complain("Save or cancel your edit first.");
    const read = await this.chat.attempt("read_file", { project, path: file.path });
    if (!read) return;
    const edit = button("Edit", () => this.#edit(project, file, read.text), { icon: "rename" });
    const preview = read.text ? markup(read.html) : h("p", { class: "lc-hint" }, "Nothing here yet.");
    fill(this.file, h("header", {}, h("h3", {}, file.name), edit), preview);
    this.#markOpen(file.path);
    edit.focus();
  }

  /**
   * @param {string} project
   * @param {Listed} file
   * @param {string} old
   */
  #edit(project, file, old) {
    this.#editing = true;
    const editor = h("textarea", { class: "lc-input", rows: 14, "aria-label": `Text of ${file.name}` }, old);
    const close = () => {
      this.#editing = false;
      this.chat.complain("");
      this.load();
      this.#open(project, file);
    };
    const save = async () => {
      const saved = await this.chat.attempt("save_file", {
        project,
        path: file.path,
        old,
        new: editor.value,
      });
      if (saved !== undefined) close();
    };
    const buttons = [button("Save", save, { primary: true }), button("Cancel", close)];
    const hint = h(
      "p",
      { class: "lc-hint" },
      "It applies from the next thread that you open, or after /reload.",
    );
    fill(this.file, h("header", {}, h("h3", {}, file.name), ...buttons), editor, hint);
    editor.focus();
  }
}
