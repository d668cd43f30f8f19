/** What a new thread shows: a greeting or the project's demo video, and a starter prompt in the box. */

import { fill, h, icon, iconButton } from "./dom.js";

const HINTS = { "/": "commands", $: "skills", "@": "variables" };

export class Welcome {
  node = h("div", { class: "lc-welcome", hidden: true });
  /** @type {string | undefined} */
  #greeted;
  #video = "";

  /** @param {import("./chat.js").Chat} chat */
  constructor(chat) {
    this.chat = chat;
  }

  /**
   * @param {boolean} wanted
   * @param {string} thread
   */
  update(wanted, thread) {
    if (!wanted && !this.node.hidden) this.#greet();
    this.node.hidden = !wanted;
    if (!wanted || thread === this.#greeted) return;
    this.#greeted = thread;
    this.#greet();
    this.#handOver();
  }

  #greet() {
    URL.revokeObjectURL(this.#video);
    const hints = Object.entries(HINTS).map(([sign, name]) => h("li", {}, h("kbd", {}, sign), name));
    fill(
      this.node,
      icon("logo"),
      h("h3", {}, "What shall we work on?"),
      h(
        "p",
        {},
        "Local Code sees this notebook's cells and variables. It can run code, edit cells and work on the project's files.",
      ),
      h("ul", {}, ...hints),
    );
  }

  async #handOver() {
    const { composer } = this.chat;
    const found = await this.chat.attempt("welcome");
    if (!found || this.node.hidden) return;
    if (found.prompt && !composer.box.value) {
      composer.restore([{ text: found.prompt, images: [] }]);
      composer.box.select(); // Typing replaces it.
    }
    if (found.has_video) this.#play(await this.#fetchVideo());
  }

  /** In pieces, so that other messages get through meanwhile. The server does not serve hidden folders. */
  async #fetchVideo() {
    let video = new Blob();
    while (!this.node.hidden) {
      const piece = await this.chat.attempt("video", { start: video.size });
      if (!piece) break;
      const bytes = await (await fetch(`data:;base64,${piece}`)).blob();
      video = new Blob([video, bytes], { type: "video/mp4" });
    }
    return video;
  }

  /** @param {Blob} video */
  #play(video) {
    if (this.node.hidden) return;
    this.#video = URL.createObjectURL(video);
    const player = h("video", {
      src: this.#video,
      controls: true,
      playsinline: true,
      "aria-label": "Project demo",
    });
    fill(
      this.node,
      h(
        "div",
        { class: "lc-video" },
        player,
        iconButton("close", "Close the video", () => this.#greet()),
      ),
    );
  }
}
