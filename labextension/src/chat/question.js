/** A question with buttons, for the panel and for a running cell. */

import { button, h, isEnter, markup } from "./dom.js";

/**
 * @typedef {object} Question
 * @property {number} id
 * @property {string} title
 * @property {string} detail HTML.
 * @property {string} detail_text
 * @property {{ key: string, label: string }[]} options
 * @property {string} takes_note The option that may come with a note, if any.
 * @property {boolean} secret
 */

const MOST_IN_VIEW = 3;

/**
 * It never takes the focus, since a key meant for something else could approve it.
 * @param {Question} question
 * @param {import("./link.js").Link} link
 */
export function questionCard(question, link) {
  const { id, title, detail, options, takes_note, secret } = question;
  const typed = h("input", {
    class: "lc-input",
    type: secret ? "password" : "text",
    autocomplete: "off",
    "aria-label": takes_note ? "Note to the agent" : title,
    placeholder: takes_note ? "Or say what to do instead" : "",
    onkeydown: (/** @type {KeyboardEvent} */ event) => isEnter(event) && answer(takes_note),
  });
  const answer = (/** @type {string} */ key) =>
    link.call("answer", { id, key, text: key === takes_note ? typed.value : "" });
  const choices = options.length ? options : [{ key: "", label: "OK" }];
  const buttons = choices.map(({ key, label }, place) =>
    button(label, () => answer(key), { primary: !place }),
  );
  // Of a long list, as of models, only the suggestion and the way out are in view at first.
  const others = buttons.length > MOST_IN_VIEW ? buttons.splice(1, buttons.length - 2) : [];
  return h(
    "div",
    { class: "lc-question", role: "group", "aria-label": title },
    h("div", { class: "lc-question-title", role: "alert" }, title),
    detail && markup(detail),
    !options.length && typed,
    h("div", { class: "lc-buttons" }, ...buttons),
    others.length > 0 && h("details", {}, h("summary", {}, "Other choices"), ...others),
    takes_note && typed,
  );
}
