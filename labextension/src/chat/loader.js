/** anywidget loads one module from a string. This is that module: it links up the others, sent as text. */

/** @param {Record<string, string>} sources */
function importer(sources) {
  /** @type {Record<string, string>} */
  const addresses = {};
  /** @type {(name: string) => string} */
  const addressOf = (name) => {
    const link = () =>
      (sources[name] ?? "").replace(/ from "\.\/(.+?)";/g, (_, other) => ` from "${addressOf(other)}";`);
    addresses[name] ??= URL.createObjectURL(new Blob([link()], { type: "text/javascript" }));
    return addresses[name];
  };
  return (/** @type {string} */ name) => import(addressOf(name));
}

export default {
  /** @param {{ model: any, el: HTMLElement }} widget */
  async render(widget) {
    const { render } = await importer(widget.model.get("sources"))("inline.js");
    return render(widget);
  },
};
