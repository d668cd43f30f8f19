/** Buttons under cells: a running agent cell's question, Fix, and Keep as cells. None is saved. */

import { button, h } from "../chat/dom.js";
import { questionCard } from "../chat/question.js";
import { reveal } from "./document.js";
import { Widget } from "./packages.js";

/** @typedef {import("@jupyterlab/cells").Cell} Cell */
/** @typedef {import("@jupyterlab/cells").ICodeCellModel} CodeCell */
/** @typedef {import("@jupyterlab/notebook").NotebookPanel} NotebookPanel */
/** @typedef {{ fix: (cell: string) => unknown, keep: (cell: string) => unknown }} Actions */

const MESSAGE = /^(?:[ \t]*(?:#.*)?\n)*[ \t]*(?:%%?agent\s|\$\p{L})/u;
const COMMAND = /^\s*%%?agent\s+(?:--\S+\s+)*\/[a-z]+(?:\s|$)/;

/** @param {Cell["model"]} cell */
export function isAgentCell(cell) {
  const source = cell.sharedModel.getSource();
  return cell.type === "code" && MESSAGE.test(source) && !COMMAND.test(source);
}

/** @param {Cell["model"]} cell */
export function canFix(cell) {
  const last = lastOutput(cell);
  if (last?.type !== "error" || last.toJSON().ename === "KeyboardInterrupt") return false;
  return !isAgentCell(cell) && !COMMAND.test(cell.sharedModel.getSource());
}

/** @param {Cell["model"]} cell */
export function canKeep(cell) {
  const { outputs, executionCount } = /** @type {CodeCell} */ (cell);
  return isAgentCell(cell) && outputs.length > 0 && executionCount !== null;
}

export class CellButtons {
  /** @type {WeakMap<Cell, { look: string, footer: InstanceType<typeof Widget> | undefined }>} */
  #drawn = new WeakMap();
  /** @type {WeakSet<Cell>} */
  #watched = new WeakSet();
  /** @type {InstanceType<typeof Widget> | undefined} */
  #orphan;

  /**
   * @param {NotebookPanel} view
   * @param {import("./attachment.js").Attachment} attachment
   * @param {Actions} actions
   */
  constructor(view, attachment, actions) {
    this.view = view;
    this.attachment = attachment;
    this.actions = actions;
    view.context.model.cells.changed.connect(() => queueMicrotask(() => this.#watchCells()), view);
    attachment.link.on("prompt", () => this.#showPrompt());
    this.#watchCells();
  }

  #watchCells() {
    if (this.view.isDisposed) return;
    for (const cell of this.view.content.widgets) {
      if (cell.model.type !== "code" || this.#watched.has(cell)) continue;
      this.#watched.add(cell);
      const model = /** @type {CodeCell} */ (cell.model);
      // A cell has no layout of its own until it has been scrolled into view.
      cell.ready.then(() => {
        model.outputs?.changed.connect(() => this.#draw(cell), cell);
        model.stateChanged.connect(() => this.#draw(cell), cell);
        this.#draw(cell);
      });
    }
    if (this.attachment.prompt?.question) this.#showPrompt();
  }

  #showPrompt() {
    if (this.view.isDisposed) return;
    const { prompt, link } = this.attachment;
    const cells = this.view.content.widgets;
    for (const cell of cells) if (this.#drawn.has(cell)) this.#draw(cell);
    this.#orphan?.dispose();
    if (!prompt?.question) return;
    if (cells.some((cell) => cell.model.id === prompt.cell)) return reveal(this.view, prompt.cell);
    // Its cell was deleted, or was never saved and the page has been reloaded.
    this.#orphan = addBanner(this.view, questionCard(prompt.question, link));
  }

  /** @param {Cell} cell */
  #draw(cell) {
    if (cell.isDisposed || cell.model.isDisposed) return;
    const { model } = cell;
    const { link } = this.attachment;
    const prompt = this.attachment.prompt?.cell === model.id ? this.attachment.prompt : undefined;
    const [fix, keep] = [canFix(model), canKeep(model)];
    const look = JSON.stringify([prompt?.question?.id, prompt?.thinking, fix, keep]);
    if (this.#drawn.get(cell)?.look === look) return;
    this.#drawn.get(cell)?.footer?.dispose();
    const children = [
      prompt?.question && questionCard(withoutRepeat(prompt.question, model), link),
      prompt?.thinking && button("Answer now", () => link.call("answer_now_in_cell")),
      fix && button("Fix", () => this.actions.fix(model.id), { icon: "logo" }),
      keep && button("Keep as cells", () => this.actions.keep(model.id)),
    ];
    const footer = children.some(Boolean) ? island("lc-footer", ...children) : undefined;
    if (footer) /** @type {import("@lumino/widgets").PanelLayout} */ (cell.layout).addWidget(footer);
    if (prompt?.question) footer?.node.scrollIntoView({ block: "nearest" });
    this.#drawn.set(cell, { look, footer });
  }
}

/**
 * The cell's output ends with the code in question, unless the page has been reloaded since.
 * @param {import("../chat/question.js").Question} question
 * @param {Cell["model"]} cell
 */
function withoutRepeat(question, cell) {
  const shown = String(lastOutput(cell)?.data["text/markdown"] ?? "").replace(/\n`+$/, "");
  return shown.endsWith(`\n${question.detail_text}`) ? { ...question, detail: "" } : question;
}

/** @param {Cell["model"]} cell */
function lastOutput(cell) {
  const { outputs } = /** @type {CodeCell} */ (cell);
  return outputs?.length ? outputs.get(outputs.length - 1) : undefined;
}

/**
 * Show something between a notebook's toolbar and its cells.
 * @param {NotebookPanel} view
 * @param {import("../chat/dom.js").Child[]} children
 */
export function addBanner(view, ...children) {
  const content = h("div", {}, ...children);
  const banner = island("lc-banner", content);
  // The header is laid out from its children's least heights.
  new ResizeObserver(() => {
    banner.node.style.minHeight = `${content.offsetHeight}px`;
    if (!view.isDisposed) view.contentHeader.fit();
  }).observe(content);
  view.contentHeader.addWidget(banner);
  return banner;
}

/**
 * A widget whose keys and clicks the notebook leaves alone.
 * @param {string} style
 * @param {import("../chat/dom.js").Child[]} children
 */
function island(style, ...children) {
  const node = h("div", { class: `lc-theme ${style}`, "data-lm-suppress-shortcuts": "true" }, ...children);
  for (const type of ["keydown", "mousedown", "focusin"])
    node.addEventListener(type, (event) => event.stopPropagation());
  return new Widget({ node });
}
