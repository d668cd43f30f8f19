/** The chat as a widget in a cell's output. */

import { Chat } from "./chat.js";
import { Link } from "./link.js";

/** @param {{ model: any, el: HTMLElement }} widget */
export function render({ model, el }) {
  const link = new Link();
  const kernel = model.widget_manager?.kernel;
  const release = kernel?.sendControlMessage ? link.use(kernel) : useWidgetMessages(link, model);
  const chat = new Chat(link);
  chat.node.classList.add("lc-inline");
  // To the notebook around it, "a" and "dd" would be commands.
  chat.node.dataset.lmSuppressShortcuts = "true";
  chat.node.addEventListener("keydown", (event) => event.stopPropagation());
  el.append(chat.node);
  chat.open();
  return release;
}

/**
 * These wait while a cell runs, but they are all that some front ends offer.
 * @param {Link} link
 * @param {any} model
 */
function useWidgetMessages(link, model) {
  const listen = (/** @type {import("./link.js").Message} */ message) => link.receive(message);
  link.post = async (message) => {
    model.send(message);
    return true;
  };
  model.on("msg:custom", listen);
  return () => model.off("msg:custom", listen);
}
