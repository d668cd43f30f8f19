// What a bundler would generate: JupyterLab calls `init` with its own packages, then `get`.
// No folder here is named "static", since the server tells browsers to keep those files for good.
{
  const here = /** @type {HTMLScriptElement} */ (document.currentScript).src;
  const container = {
    scope: {},
    init(/** @type {object} */ scope) {
      container.scope = scope;
    },
    async get() {
      const { plugin } = await import(new URL("lab/plugin.js", here).href);
      return () => ({ __esModule: true, default: [plugin] });
    },
  };
  const page = /** @type {any} */ (window);
  page._JUPYTERLAB ??= {};
  page._JUPYTERLAB.localcode = container;
}
