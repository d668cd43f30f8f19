/** JupyterLab's own copies of its packages, as `remoteEntry.js` was handed them. */

/** @param {string} name */
async function shared(name) {
  /** @type {{ loaded?: boolean, get: () => Promise<() => any> }[]} */
  const versions = Object.values(/** @type {any} */ (window)._JUPYTERLAB.localcode.scope[name]);
  const version = versions.find(({ loaded }) => loaded) ?? versions[0];
  return (await version?.get())?.();
}

/** @type {typeof import("@jupyterlab/application")} */
export const { ILayoutRestorer } = await shared("@jupyterlab/application");
/** @type {typeof import("@jupyterlab/apputils")} */
export const { ICommandPalette, showErrorMessage } = await shared("@jupyterlab/apputils");
/** @type {typeof import("@jupyterlab/coreutils")} */
export const { PageConfig, PathExt } = await shared("@jupyterlab/coreutils");
/** @type {typeof import("@jupyterlab/notebook")} */
export const { INotebookTracker } = await shared("@jupyterlab/notebook");
/** @type {typeof import("@jupyterlab/ui-components")} */
export const { LabIcon } = await shared("@jupyterlab/ui-components");
/** @type {typeof import("@lumino/widgets")} */
export const { Widget } = await shared("@lumino/widgets");
