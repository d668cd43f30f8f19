/** One open notebook's link to its kernel: loading the kernel's half, and finding it again after a break. */

import { Link } from "../chat/link.js";
import { documentMethods } from "./document.js";
import { PageConfig } from "./packages.js";

/** @typedef {import("@jupyterlab/notebook").NotebookPanel} NotebookPanel */
/** @typedef {import("../chat/link.js").Kernel} Kernel */
/** @typedef {"no-kernel" | "not-python" | "connecting" | "missing" | "failed" | "ready"} State */
/** @typedef {{ cell: string, question: import("../chat/question.js").Question | null, thinking: boolean }} Prompt */

const MODULE = "localcode_jupyter.kernel.panel.attach";

export class Attachment {
  link = new Link();
  /** @type {State} */
  state = "connecting";
  /** The kernel's Python if the package is missing, or why it failed to load. */
  detail = "";
  /** @type {Prompt | undefined} What the running agent cell wants shown. */
  prompt;
  /** @type {NotebookPanel[]} A notebook can be open in several views. */
  views = [];
  #release = () => {};

  /**
   * @param {NotebookPanel["context"]} context
   * @param {(kernelName: string) => string | undefined} languageOf
   */
  constructor(context, languageOf) {
    this.context = context;
    this.languageOf = languageOf;
    this.link.methods = documentMethods(
      context.model,
      () => this.views.find((view) => view.isVisible) ?? this.views[0],
    );
    this.link.on("prompt", (prompt) => {
      this.prompt = prompt;
    });
    this.link.on("attached", () => this.#greet());
    const session = context.sessionContext;
    session.kernelChanged.connect(() => this.#changeKernel());
    session.connectionStatusChanged.connect((_, status) => {
      if (status === "connected") this.attach();
      else if (this.state === "ready") this.#lose("connecting");
    });
    session.statusChanged.connect((_, status) => this.#noteStatus(status));
    context.pathChanged.connect(() => this.#greet());
    const leave = () => this.link.call("goodbye").catch(() => {});
    window.addEventListener("pagehide", leave);
    context.disposed.connect(() => window.removeEventListener("pagehide", leave));
    session.ready.then(() => this.#kernel || this.#become("no-kernel"));
    this.#changeKernel();
  }

  /** Harmless to repeat. The request leaves at once, to be ahead of the cells of a Restart & Run All. */
  async attach() {
    const kernel = this.#kernel;
    if (!kernel || kernel.status === "dead") return;
    if (!/python/i.test(this.languageOf(kernel.name) ?? "python")) return this.#become("not-python");
    const loaded = load(kernel, this.#path);
    // After a page reload that request may wait behind a cell, while the kernel's half is already there.
    this.#greet();
    const outcome = await loaded;
    if (kernel !== this.#kernel || !outcome) return;
    if (outcome === "aborted") this.attach();
    else if (outcome !== "loaded") this.#become(outcome.state, outcome.detail);
  }

  get #kernel() {
    return this.context.sessionContext.session?.kernel;
  }

  get #path() {
    return `${PageConfig.getOption("serverRoot")}/${this.context.localPath}`;
  }

  #changeKernel() {
    this.#release();
    const kernel = this.#kernel;
    this.#lose(kernel || !this.context.sessionContext.isReady ? "connecting" : "no-kernel");
    if (!kernel) return;
    this.#release = this.link.use(kernel);
    if (kernel.connectionStatus === "connected") this.attach();
  }

  /** @param {Kernel["status"]} status */
  #noteStatus(status) {
    if (status === "dead") this.#lose("no-kernel");
    if (status === "restarting" || status === "autorestarting") this.#lose("connecting");
    if (status === "starting" && this.state === "ready") {
      this.#lose("connecting"); // Another tab restarted it.
      this.attach();
    }
  }

  /** @param {State} state */
  #lose(state) {
    this.link.drop();
    this.link.receive({ event: "prompt", cell: "", question: null, thinking: false });
    this.#become(state);
  }

  async #greet() {
    const reply = await this.link.call("hello", { path: this.#path }).catch(() => undefined);
    if (!reply) return;
    this.link.receive({ event: "prompt", ...reply.prompt });
    if (this.state !== "ready" || reply.news) this.#become("ready");
  }

  /** @param {State} state */
  #become(state, detail = "") {
    this.state = state;
    this.detail = detail;
    this.link.receive({ event: "state" });
  }
}

/**
 * As an expression, so that it leaves no output, no number, no name and no last error behind.
 * @param {Kernel} kernel
 * @param {string} path
 * @returns {Promise<"loaded" | "aborted" | { state: State, detail: string } | undefined>}
 */
async function load(kernel, path) {
  const user_expressions = {
    attach: `__import__("${MODULE}", fromlist=["attach"]).attach(get_ipython(), ${JSON.stringify(path)})`,
    python: '__import__("sys").executable',
  };
  const request = kernel.requestExecute({ code: "", silent: true, stop_on_error: false, user_expressions });
  const reply = await request.done.catch(() => undefined);
  if (!reply) return undefined; // The kernel restarted first.
  if (reply.content.status !== "ok") return reply.content.status === "error" ? undefined : "aborted";
  const { attach, python } = /** @type {any} */ (reply.content.user_expressions ?? {});
  if (!attach) return { state: "not-python", detail: "" };
  if (attach.status === "ok") return "loaded";
  if (attach.evalue === "No module named 'localcode_jupyter'") {
    return { state: "missing", detail: python.data["text/plain"].slice(1, -1).replaceAll("\\\\", "\\") };
  }
  return { state: "failed", detail: `${attach.ename}: ${attach.evalue}` };
}
