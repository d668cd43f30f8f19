/** Building elements. Text goes in as text: only `markup` takes HTML, and only the kernel's. */

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, any>} [attributes] A name that starts with "on" takes a listener.
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== undefined) element.setAttribute(name, value);
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/** @param {string} html What the kernel rendered and cleaned. */
export function markup(html) {
  const part = h("div", { class: "lc-part" });
  part.innerHTML = html;
  for (const block of part.querySelectorAll(".lc-code")) {
    block.append(iconButton("copy", "Copy code", () => copy(block.textContent ?? "")));
  }
  return part;
}

/** @param {string} text */
export function copy(text) {
  // The newer clipboard interface is missing where Jupyter is served without TLS.
  document.addEventListener(
    "copy",
    (event) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    },
    { once: true },
  );
  document.execCommand("copy");
}

const DRAWINGS = {
  logo: "M3 2.5h10A1.5 1.5 0 0 1 14.5 4v6.5A1.5 1.5 0 0 1 13 12H7.5l-3 2.5V12H3a1.5 1.5 0 0 1-1.5-1.5V4A1.5 1.5 0 0 1 3 2.5zM4.7 5.4l2 1.8-2 1.8M8.4 9.2h2.9",
  back: "M13 8H3.5M7.5 3.5 3 8l4.5 4.5",
  add: "M8 3v10M3 8h10",
  threads: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 4.8V8l2.3 1.5",
  memory: "M4 2.5h8v11l-4-3-4 3z",
  settings:
    "M2 4.5h7M12 4.5h2M2 11.5h2M7 11.5h7M10.5 3a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3zM5.5 10a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3z",
  send: "M8 13V3.5M3.5 7.5 8 3l4.5 4.5",
  stop: "M4.5 4.5h7v7h-7z",
  close: "M4 4l8 8M12 4l-8 8",
  check: "M3 8.5 6.5 12 13 4.5",
  copy: "M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1",
  rename: "M3 13l.7-3L11 2.7 13.3 5 6 12.3z",
  export: "M8 2.5V10M4.8 7 8 10.2 11.2 7M3 13.5h10",
  delete: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
  undo: "M5.5 3 2.5 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H7",
  resume: "M5 3.5v9L12.5 8z",
};

/** @typedef {keyof typeof DRAWINGS} IconName */

/** @param {IconName} name */
export function iconSource(name) {
  const pen = 'stroke="currentColor" stroke-width="1.3" stroke-linecap="round" stroke-linejoin="round"';
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" width="16" fill="none"><path d="${DRAWINGS[name]}" ${pen}/></svg>`;
}

/** @param {IconName} name */
export function icon(name) {
  const holder = h("span", { class: "lc-icon", "aria-hidden": "true" });
  holder.innerHTML = iconSource(name);
  return holder;
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {() => unknown} onclick
 */
export function iconButton(name, label, onclick) {
  return h(
    "button",
    { type: "button", class: "lc-icon-button", title: label, "aria-label": label, onclick },
    icon(name),
  );
}

/**
 * @param {string} label
 * @param {() => unknown} act
 * @param {{ primary?: boolean, icon?: IconName }} [look]
 */
export function button(label, act, look = {}) {
  // The second half of a double click may land on the next question's button.
  const onclick = (/** @type {MouseEvent} */ event) => event.detail < 2 && act();
  const style = look.primary ? "lc-button lc-primary" : "lc-button";
  return h("button", { type: "button", class: style, onclick }, look.icon && icon(look.icon), label);
}

/**
 * Whether Enter was meant for us, and not for an input method that is choosing a word.
 * @param {KeyboardEvent} event
 */
export function isEnter(event) {
  // Safari ends the composition before it sends the key, and marks the key with this code.
  return event.key === "Enter" && !event.isComposing && event.keyCode !== 229;
}

/**
 * Wraps a request so that an answer is dropped once a later request has been made.
 * @template T
 * @param {() => Promise<T>} request
 * @param {(answer: T) => void} use
 */
export function latest(request, use) {
  let newest = 0;
  return async () => {
    const mine = ++newest;
    const answer = await request();
    if (mine === newest) use(answer);
  };
}
