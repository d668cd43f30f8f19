/** What the kernel may do to the open notebook. Code is never run from here, so nothing can run twice. */

/** @typedef {import("@jupyterlab/notebook").INotebookModel} Model */
/** @typedef {import("@jupyterlab/notebook").NotebookPanel} NotebookPanel */
/** @typedef {import("@jupyterlab/cells").ICodeCellModel} CodeCell */

/**
 * @typedef {{ op: "insert", id: string, kind: string, source: string, below: string | null,
 *   outputs: object[], execution_count: number | null, tags: string[] }} Insert
 * @typedef {{ op: "restore", id: string, json: any, below: string | null }} Restore
 * @typedef {{ op: "rewrite", id: string, old: string, new: string }} Rewrite
 * @typedef {{ op: "delete", id: string, old: string }} Delete
 * @typedef {Insert | Restore | Rewrite | Delete} Edit
 */

/**
 * @param {Model} model
 * @param {() => NotebookPanel | undefined} view
 */
export function documentMethods(model, view) {
  return {
    ping: () => true,

    cells() {
      const selected = view()?.content.activeCell?.model;
      return Array.from(model.cells, (cell) => ({
        id: cell.id,
        kind: cell.type,
        source: cell.sharedModel.getSource(),
        execution_count: /** @type {CodeCell} */ (cell).executionCount ?? null,
        selected: cell === selected,
      }));
    },

    outputs: (/** @type {{ id: string }} */ { id }) =>
      /** @type {CodeCell} */ (find(model, id)).outputs?.toJSON() ?? [],

    /** @param {{ id: string, source: string, outputs: any[], count: number | null }} run */
    show({ id, source, outputs, count }) {
      const cell = /** @type {CodeCell} */ (unchanged(model, id, source));
      cell.clearExecution();
      cell.trusted = true;
      for (const output of outputs) cell.outputs.add(output);
      cell.executionCount = count;
    },

    /** @param {{ edits: Edit[] }} request */
    edit({ edits }) {
      const opposite = applyEdits(model, edits);
      reveal(view(), edits.findLast(({ op }) => op !== "delete")?.id);
      return opposite;
    },
  };
}

/**
 * All or none, as one step of the notebook's own history.
 * @param {Model} model
 * @param {Edit[]} edits
 * @returns {Edit[]} What takes them back.
 */
function applyEdits(model, edits) {
  if (model.readOnly) throw new Error("The notebook is read-only.");
  const targets = new Map(
    edits.flatMap((edit) => ("old" in edit ? [[edit.id, changeable(model, edit)]] : [])),
  );
  // Outputs that move out of an untrusted cell must not become trusted on the way.
  const trusted = [...targets.values()].every((cell) => cell.trusted);
  // The model's own list is not brought up to date until the transaction ends.
  const ids = Array.from(model.cells, (cell) => cell.id);
  const end = ids.findLastIndex((_, place) => model.cells.get(place).sharedModel.getSource().trim());
  let last = ids[end] ?? "";
  /** @type {Edit[]} */
  const opposite = [];
  model.sharedModel.transact(() => {
    for (const edit of edits) {
      const { id } = edit;
      if (edit.op === "rewrite") {
        targets.get(id)?.sharedModel.setSource(edit.new);
        opposite.unshift({ op: "rewrite", id, old: edit.new, new: edit.old });
      } else if (edit.op === "delete") {
        const place = ids.indexOf(id);
        opposite.unshift({ op: "restore", id, json: targets.get(id)?.toJSON(), below: ids[place - 1] ?? "" });
        model.sharedModel.deleteCell(place);
        ids.splice(place, 1);
      } else {
        const json = edit.op === "restore" ? edit.json : cellJson(edit, trusted);
        opposite.unshift({ op: "delete", id, old: json.source });
        if (ids.includes(id)) continue; // A tab that shares this document was asked first.
        const below = edit.below === "" || ids.includes(edit.below ?? "") ? (edit.below ?? "") : last;
        const place = ids.indexOf(below) + 1;
        model.sharedModel.insertCell(place, json);
        ids.splice(place, 0, id);
        if (below === last) last = id;
      }
    }
  });
  return opposite;
}

/**
 * @param {Insert} insert
 * @param {boolean} trusted
 */
function cellJson({ id, kind, source, outputs, execution_count, tags }, trusted) {
  const cell = { id, cell_type: kind, source, metadata: tags.length ? { tags } : {} };
  return kind === "code"
    ? { ...cell, metadata: { ...cell.metadata, trusted }, outputs, execution_count }
    : cell;
}

/**
 * @param {Model} model
 * @param {string} id
 */
function find(model, id) {
  for (const cell of model.cells) if (cell.id === id) return cell;
  throw new Error("That cell is no longer in the notebook.");
}

/**
 * @param {Model} model
 * @param {string} id
 * @param {string} source
 */
function unchanged(model, id, source) {
  const cell = find(model, id);
  if (cell.sharedModel.getSource() !== source)
    throw new Error("That cell has been changed since, so it was left as it is.");
  return cell;
}

/**
 * @param {Model} model
 * @param {Rewrite | Delete} edit
 */
function changeable(model, { op, id, old }) {
  const cell = unchanged(model, id, old);
  const locked =
    cell.getMetadata("editable") === false || (op === "delete" && cell.getMetadata("deletable") === false);
  if (locked) throw new Error("The notebook's author has locked that cell.");
  return cell;
}

/**
 * Scroll to a cell, unless the user is typing in another.
 * @param {NotebookPanel | undefined} view
 * @param {string | undefined} id
 */
export function reveal(view, id) {
  const notebook = view?.content;
  if (!notebook?.isVisible || notebook.node.querySelector(".cm-focused")) return;
  const place = notebook.widgets.findIndex((cell) => cell.model.id === id);
  // It rejects when a later scroll overtakes it.
  if (place >= 0) notebook.scrollToItem(place, "smart").catch(() => {});
}
