/** Offers a `%load_ext localcode` cell. Here the extension loads the magics, but nbconvert has no extension. */

import { button, h, iconButton } from "../chat/dom.js";
import { addBanner, isAgentCell } from "./cell_buttons.js";

const LOADS = /^\s*%(re)?load_ext\s+localcode/m;

/** @param {import("@jupyterlab/notebook").NotebookPanel} view */
export function offerLoadCell(view) {
  const { model } = view.context;
  /** @type {import("@lumino/widgets").Widget | undefined} */
  let banner;
  let dismissed = false;

  const add = () => {
    model.sharedModel.insertCell(0, { cell_type: "code", source: "%load_ext localcode" });
    check();
  };
  const dismiss = () => {
    dismissed = true;
    check();
  };
  const check = () => {
    if (view.isDisposed) return;
    const cells = [...model.cells];
    const loads = cells.some((cell) => cell.type === "code" && LOADS.test(cell.sharedModel.getSource()));
    if (dismissed || loads || !cells.some(isAgentCell)) {
      banner?.dispose();
      banner = undefined;
      return;
    }
    banner ??= addBanner(
      view,
      h(
        "span",
        {},
        "To run outside JupyterLab, this notebook needs a ",
        h("code", {}, "%load_ext localcode"),
        " cell.",
      ),
      button("Add the cell", add),
      iconButton("close", "Dismiss", dismiss),
    );
  };

  // After a pause, or Run All would read every cell once for each cell.
  let timer = 0;
  const checkSoon = () => {
    clearTimeout(timer);
    timer = window.setTimeout(check, 300);
  };
  model.cells.changed.connect(checkSoon, view);
  view.sessionContext.statusChanged.connect(checkSoon, view);
  view.context.ready.then(check);
}
