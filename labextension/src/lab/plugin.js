/** The JupyterLab and Notebook 7 plugin: it links each notebook to its kernel, and adds the panel and commands. */

import { h } from "../chat/dom.js";
import { Attachment } from "./attachment.js";
import { CellButtons, canFix, canKeep } from "./cell_buttons.js";
import { offerLoadCell } from "./load_offer.js";
import { ICommandPalette, ILayoutRestorer, INotebookTracker, PathExt, showErrorMessage } from "./packages.js";
import { Sidebar } from "./sidebar.js";

/** @typedef {import("@jupyterlab/application").JupyterFrontEnd} App */
/** @typedef {import("@jupyterlab/notebook").NotebookPanel} NotebookPanel */

const SHEETS = ["chat/chat", "chat/composer", "chat/content", "chat/rendered", "chat/views", "lab/lab"];

export const plugin = {
  id: "localcode:plugin",
  description: "Local Code's chat panel, and the agent's way into the open notebook.",
  autoStart: true,
  requires: [INotebookTracker],
  optional: [ICommandPalette, ILayoutRestorer],
  /**
   * @param {App} app
   * @param {import("@jupyterlab/notebook").INotebookTracker} tracker
   * @param {import("@jupyterlab/apputils").ICommandPalette | null} palette
   * @param {import("@jupyterlab/application").ILayoutRestorer | null} restorer
   */
  activate(app, tracker, palette, restorer) {
    for (const sheet of SHEETS) {
      const { href } = new URL(`../${sheet}.css`, import.meta.url);
      document.head.append(h("link", { rel: "stylesheet", href }));
    }
    const extension = new Extension(app, tracker);
    app.shell.add(extension.sidebar, "right", { rank: 50 });
    restorer?.add(extension.sidebar, extension.sidebar.id);
    for (const [command, options] of Object.entries(extension.commands())) {
      app.commands.addCommand(command, options);
      palette?.addItem({ command, category: "Local Code" });
    }
  },
};

class Extension {
  /** @type {WeakMap<NotebookPanel["context"], Attachment>} */
  #attachments = new WeakMap();

  /**
   * @param {App} app
   * @param {import("@jupyterlab/notebook").INotebookTracker} tracker
   */
  constructor(app, tracker) {
    this.app = app;
    this.tracker = tracker;
    this.sidebar = new Sidebar(({ context }, path) =>
      app.commands.execute("docmanager:open", { path: PathExt.resolve(context.path, path) }),
    );
    tracker.forEach((view) => {
      this.#adopt(view);
    });
    tracker.widgetAdded.connect((_, view) => this.#adopt(view));
    tracker.currentChanged.connect(() => this.#follow(tracker.currentWidget));
    this.#follow(tracker.currentWidget);
  }

  /** @returns {Record<string, import("@lumino/commands").CommandRegistry.ICommandOptions>} */
  commands() {
    /**
     * @param {typeof canFix} applies
     * @param {(view: NotebookPanel, cell: string) => unknown} act
     */
    const onActiveCell = (applies, act) => {
      const isEnabled = () => Boolean(this.tracker.activeCell && applies(this.tracker.activeCell.model));
      const execute = () => {
        const { currentWidget, activeCell } = this.tracker;
        if (currentWidget && activeCell) act(currentWidget, activeCell.model.id);
      };
      return { isEnabled, isVisible: isEnabled, execute };
    };
    return {
      "localcode:chat": { label: "Open Local Code", execute: () => this.#show("chat") },
      "localcode:settings": { label: "Open Local Code Settings", execute: () => this.#show("settings") },
      "localcode:fix": {
        label: "Fix with Local Code",
        ...onActiveCell(canFix, (view, cell) => this.#fix(view, cell)),
      },
      "localcode:keep": {
        label: "Keep as Cells",
        ...onActiveCell(canKeep, (view, cell) => this.#keep(view, cell)),
      },
    };
  }

  /** @param {NotebookPanel} view */
  #attachmentOf({ context }) {
    const languageOf = (/** @type {string} */ name) =>
      this.app.serviceManager.kernelspecs.specs?.kernelspecs[name]?.language;
    const attachment = this.#attachments.get(context) ?? new Attachment(context, languageOf);
    this.#attachments.set(context, attachment);
    return attachment;
  }

  /** @param {NotebookPanel} view */
  #adopt(view) {
    const attachment = this.#attachmentOf(view);
    attachment.views.push(view);
    view.disposed.connect(() => {
      attachment.views = attachment.views.filter((other) => other !== view);
    });
    new CellButtons(view, attachment, {
      fix: (cell) => this.#fix(view, cell),
      keep: (cell) => this.#keep(view, cell),
    });
    offerLoadCell(view);
  }

  /** @param {NotebookPanel | null} view */
  #follow(view) {
    this.sidebar.follow(view ? this.#attachmentOf(view) : undefined);
  }

  /** @param {import("../chat/chat.js").ViewName | "chat"} name */
  #show(name) {
    this.app.shell.activateById(this.sidebar.id);
    this.sidebar.chat?.show(name);
  }

  /**
   * @param {NotebookPanel} view
   * @param {string} cell
   */
  #fix(view, cell) {
    this.#follow(view);
    this.#show("chat");
    this.sidebar.chat?.send(`/fix ${cell}`);
  }

  /**
   * @param {NotebookPanel} view
   * @param {string} cell
   */
  #keep(view, cell) {
    const { link } = this.#attachmentOf(view);
    link
      .call("keep", { cell })
      .catch((error) => showErrorMessage("The cell was not converted", error.message));
  }
}
