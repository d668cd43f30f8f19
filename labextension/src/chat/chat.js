/** The chat and its other views. JupyterLab's side bar and the inline widget both show this. */

import { Composer } from "./composer.js";
import { button, fill, h, iconButton } from "./dom.js";
import { Disconnected } from "./link.js";
import { MemoryView } from "./memory.js";
import { questionCard } from "./question.js";
import { SettingsView } from "./settings.js";
import { ThreadsView } from "./threads.js";
import { Transcript } from "./transcript.js";
import { Welcome } from "./welcome.js";

/**
 * @typedef {object} Status
 * @property {string} thread
 * @property {string} title
 * @property {boolean} busy
 * @property {boolean} thinking
 * @property {{ label: string, fraction: number | null } | null} progress
 * @property {import("./question.js").Question | null} question
 * @property {{ id: number, text: string }[]} queue
 * @property {boolean} resumable
 * @property {boolean} undoable
 * @property {string} mode
 * @property {string} model
 * @property {import("./facts.js").Usage | null} usage
 */

/** @typedef {"threads" | "memory" | "settings"} ViewName */

const TITLES = { threads: "Threads", memory: "Memory", settings: "Settings" };

export class Chat {
  /** @type {Status | undefined} */
  status;
  /** @type {ViewName | "chat"} */
  #view = "chat";
  #openers = {
    threads: this.#opener("threads"),
    memory: this.#opener("memory"),
    settings: this.#opener("settings"),
  };

  /**
   * @param {import("./link.js").Link} link
   * @param {(path: string) => void} [openFile] Opens a path that is relative to the notebook.
   */
  constructor(link, openFile) {
    this.link = link;
    this.openFile = openFile;
    this.views = {
      threads: new ThreadsView(this),
      memory: new MemoryView(this),
      settings: new SettingsView(this),
    };
    this.composer = new Composer(this);
    this.welcome = new Welcome(this);
    this.question = h("div");
    this.activity = h("div", { class: "lc-activity", role: "status" });
    this.offers = h("div", { class: "lc-buttons" });
    const tail = h("div", { class: "lc-tail" }, this.question, this.activity, this.offers);
    this.transcript = new Transcript(link, this.welcome.node, tail);
    this.conversation = h("div", { class: "lc-conversation" }, this.transcript.node, this.composer.node);
    this.title = h("h2");
    this.back = iconButton("back", "Back to the chat", () => this.show("chat"));
    this.complaint = h("div", { class: "lc-complaint", role: "alert" });
    const views = Object.values(this.views).map((view) => view.node);
    this.node = h(
      "div",
      { class: "lc-chat lc-theme" },
      this.#header(),
      this.complaint,
      this.conversation,
      ...views,
    );
    this.node.addEventListener("click", (event) => this.#followLink(event));
    this.node.addEventListener("keydown", (event) => {
      if (event.key === "Escape" && this.#view !== "chat" && !event.defaultPrevented) this.show("chat");
    });
    link.on("update", (update) => this.#update(update));
    link.on("open_file", ({ path }) => {
      this.show("memory");
      this.views.memory.openOwn(path);
    });
    this.#arrange();
  }

  /** Fetch the open thread. The host calls this whenever the kernel's half is ready. */
  async open() {
    await this.attempt("open");
    if (this.#view !== "chat") this.views[this.#view].refresh();
  }

  /** @param {ViewName | "chat"} view */
  show(view) {
    this.#view = view;
    this.complain("");
    this.#arrange();
    if (view === "chat") return this.composer.box.focus();
    this.back.focus();
    this.views[view].refresh();
  }

  /**
   * @param {string} text A message or a command.
   * @param {import("./composer.js").Picture[]} [images]
   * @returns {Promise<boolean>} Whether it was taken.
   */
  async send(text, images = []) {
    if (text.trim() === "/memory") {
      this.show("memory");
      return true;
    }
    if (this.#view !== "chat") this.show("chat");
    this.complain("");
    this.transcript.follow();
    return (await this.attempt("send", { text, images })) !== undefined;
  }

  /**
   * Call the kernel. If that fails, tell the user and resolve to undefined.
   * @param {string} method
   * @param {Record<string, any>} [params]
   */
  async attempt(method, params) {
    try {
      return await this.link.call(method, params);
    } catch (error) {
      // The host says why a kernel is away, and opens the thread again when it is back.
      if (!(error instanceof Disconnected && method === "open"))
        this.complain(/** @type {Error} */ (error).message);
    }
  }

  /** @param {string} text */
  complain(text) {
    fill(
      this.complaint,
      text && h("span", {}, text),
      text && iconButton("close", "Dismiss", () => this.complain("")),
    );
  }

  /** @param {ViewName} view */
  #opener(view) {
    return iconButton(view, TITLES[view], () => this.show(this.#view === view ? "chat" : view));
  }

  #header() {
    const openers = Object.values(this.#openers);
    const fresh = iconButton("add", "New thread", () => {
      this.show("chat");
      this.send("/new");
    });
    return h("div", { class: "lc-header" }, this.back, this.title, fresh, ...openers);
  }

  #arrange() {
    const view = this.#view;
    this.conversation.hidden = view !== "chat";
    for (const [name, { node }] of Object.entries(this.views)) node.hidden = name !== view;
    for (const [name, opener] of Object.entries(this.#openers)) opener.ariaPressed = String(name === view);
    this.back.hidden = view === "chat";
    this.title.textContent = view === "chat" ? this.status?.title || "Local Code" : TITLES[view];
  }

  /** @param {{ first?: number, items: import("./transcript.js").Item[], status: Status }} update */
  #update({ first, items, status }) {
    if (first === undefined && !this.status) return; // Changes to a thread that we have not been sent yet.
    if (first !== undefined) this.transcript.reset(first);
    this.transcript.update(items);
    const before = this.status;
    this.status = status;
    this.welcome.update(this.transcript.empty && !status.busy, status.thread);
    // Drawing only what changed keeps the focus, and a half-typed note, where they are.
    const changed = (/** @type {(keyof Status)[]} */ ...keys) =>
      first !== undefined ||
      keys.some((key) => JSON.stringify(before?.[key]) !== JSON.stringify(status[key]));
    if (changed("title")) this.#arrange();
    if (changed("question")) this.#ask(status.question);
    if (changed("busy", "progress", "question", "thinking")) this.#showActivity(status);
    if (changed("busy", "thinking", "resumable", "undoable")) this.#showOffers(status);
    if (changed("busy", "queue", "mode", "model", "usage")) this.composer.update(status);
  }

  /** @param {Status["question"]} question */
  #ask(question) {
    if (this.question.matches(":focus-within")) this.composer.box.focus();
    fill(this.question, question && questionCard(question, this.link));
    this.transcript.log.classList.toggle("lc-asking", Boolean(question));
    if (question) this.transcript.follow();
  }

  /** @param {Status} status */
  #showActivity({ busy, progress, question, thinking }) {
    this.transcript.log.ariaBusy = String(busy);
    if (!busy || question || thinking) return fill(this.activity);
    const label = progress?.label ?? "Working";
    const bar =
      typeof progress?.fraction === "number" &&
      h("progress", { value: progress.fraction, "aria-label": label });
    fill(this.activity, h("span", {}, label), bar);
  }

  /** @param {Status} status */
  #showOffers({ busy, thinking, resumable, undoable }) {
    if (this.offers.matches(":focus-within")) this.composer.box.focus();
    fill(
      this.offers,
      thinking && button("Answer now", () => this.attempt("answer_now")),
      !busy && resumable && button("Resume", () => this.send("/resume"), { icon: "resume" }),
      !busy && undoable && button("Undo", () => this.send("/undo"), { icon: "undo" }),
    );
  }

  /** @param {MouseEvent} event */
  #followLink(event) {
    const address = /** @type {Element} */ (event.target).closest("a[href]")?.getAttribute("href");
    if (!address) return;
    event.preventDefault(); // It would take the place of the whole application.
    if (/^(https?|mailto):/i.test(address)) window.open(address, "_blank", "noopener,noreferrer");
    else if (!/^(\w+:|\/\/|#)/.test(address)) this.openFile?.(decodeURI(address));
  }
}
