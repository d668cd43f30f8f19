/** The line under the message box: the permission mode, the model, and what the thread has used. */

import { h } from "./dom.js";

/** @typedef {{ fullness: number, read: number, written: number, cost: number }} Usage */

const MODES = { plan: "Plan", ask: "Ask", edit: "Edit", auto: "Auto" };

export class Facts {
  mode = h(
    "select",
    {
      class: "lc-fact",
      "aria-label": "Permission mode",
      title: "What the agent may do without asking, in this kernel",
    },
    ...Object.entries(MODES).map(([value, label]) => h("option", { value }, label)),
  );
  model = h("button", { type: "button", class: "lc-fact lc-model" });
  cost = h("span", { class: "lc-cost", title: "What this thread has cost", hidden: true });
  fullness = h("span", { class: "lc-fullness", role: "meter", "aria-label": "Context used", hidden: true });

  /**
   * @param {import("./chat.js").Chat} chat
   * @param {HTMLElement[]} buttons
   */
  constructor(chat, ...buttons) {
    this.mode.onchange = async () => {
      const taken = (await chat.attempt("set_mode", { mode: this.mode.value })) !== undefined;
      if (!taken && chat.status) this.update(chat.status);
    };
    this.model.onclick = () => chat.show("settings");
    this.node = h("div", { class: "lc-facts" }, this.mode, this.model, this.cost, this.fullness, ...buttons);
  }

  /** @param {import("./chat.js").Status} status */
  update({ mode, model, usage }) {
    this.mode.value = mode;
    this.model.textContent = model;
    this.model.title = `Model: ${model}`;
    if (usage) this.#showUsage(usage);
  }

  /** @param {Usage} usage */
  #showUsage({ fullness, read, written, cost }) {
    this.cost.hidden = !cost;
    this.cost.textContent = `$${cost.toFixed(cost < 0.01 ? 4 : 2)}`;
    const percent = Math.round(fullness * 100);
    this.fullness.hidden = !fullness;
    this.fullness.textContent = `${percent}%`;
    this.fullness.ariaValueNow = String(percent);
    this.fullness.title = [
      `The context is ${percent}% full. It is compacted at 90%.`,
      `This thread's tokens: ${read.toLocaleString()} in, ${written.toLocaleString()} out.`,
    ].join("\n");
    this.fullness.style.setProperty("--lc-full", `${percent}%`);
  }
}
