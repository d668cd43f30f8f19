/** The message box, with its pasted images, the queue above it and the facts below it. */

import { Completer } from "./completer.js";
import { fill, h, iconButton, isEnter } from "./dom.js";
import { Facts } from "./facts.js";

/** @typedef {{ media_type: string, base64: string }} Picture */
/** @typedef {{ text: string, images: Picture[] }} Draft */
/** @typedef {import("./chat.js").Status} Status */

// Models scale a larger image down themselves, and each step of a turn sends it again.
const LONGEST_SIDE = 1568;
const LARGEST_PNG = 1_000_000;
const MOST_PICTURES = 6;

export class Composer {
  /** @type {Picture[]} */
  #images = [];
  #busy = false;
  #sent = "";
  /** Messages leave one at a time, so that they arrive in order. */
  #sending = Promise.resolve();

  /** @param {import("./chat.js").Chat} chat */
  constructor(chat) {
    this.chat = chat;
    this.box = h("textarea", {
      "aria-label": "Message",
      rows: 2,
      placeholder: "Ask about this notebook",
      oninput: () => this.#typed(),
      onkeydown: (/** @type {KeyboardEvent} */ event) => this.#pressed(event),
      onpaste: (/** @type {ClipboardEvent} */ event) => this.#attach(event, event.clipboardData),
      ondrop: (/** @type {DragEvent} */ event) => this.#attach(event, event.dataTransfer),
    });
    this.completer = new Completer(this.box, chat.link);
    this.sizer = h("div", { class: "lc-sizer" }, this.box);
    this.queue = h("ul", { class: "lc-queue", "aria-label": "Queued messages" });
    this.pictures = h("div", { class: "lc-pictures" });
    this.stopper = iconButton("stop", "Stop", () => this.#stop());
    this.sender = iconButton("send", "Send", () => this.#submit());
    this.stopper.classList.add("lc-stop");
    this.sender.classList.add("lc-primary");
    this.facts = new Facts(chat, this.stopper, this.sender);
    const parts = [this.completer.node, this.pictures, this.sizer, this.facts.node];
    this.node = h("div", { class: "lc-composer" }, this.queue, h("div", { class: "lc-frame" }, ...parts));
    this.#refresh();
  }

  /** @param {Status} status */
  update(status) {
    this.#busy = status.busy;
    this.facts.update(status);
    fill(this.queue, ...status.queue.map((waiting) => this.#queued(waiting)));
    this.#refresh();
  }

  /**
   * Put messages into the box, ahead of what is there.
   * @param {Draft[]} drafts
   */
  restore(drafts) {
    this.box.value = [...drafts.map(({ text }) => text), this.box.value].filter(Boolean).join("\n\n");
    this.#showPictures([...drafts.flatMap(({ images }) => images), ...this.#images]);
  }

  /** @param {{ id: number, text: string }} waiting */
  #queued({ id, text }) {
    const takeBack = async () => this.restore((await this.chat.attempt("unqueue", { id })) ?? []);
    return h("li", {}, h("span", {}, text), iconButton("rename", "Take back to edit", takeBack));
  }

  #refresh() {
    const empty = !this.box.value.trim();
    this.sizer.dataset.text = this.box.value;
    this.stopper.hidden = !this.#busy;
    this.sender.hidden = this.#busy && empty;
    this.sender.disabled = empty;
  }

  #typed() {
    if (!this.sizer.dataset.text && !/^\/|^$/.test(this.box.value))
      this.chat.link.call("typing").catch(() => {});
    this.#refresh();
  }

  /** @param {KeyboardEvent} event */
  #pressed(event) {
    if (this.completer.handle(event)) event.stopPropagation();
    else if (isEnter(event) && !event.shiftKey) this.#submit();
    else if (event.key === "Escape" && this.#busy && !event.isComposing) this.#stop();
    else if (event.key === "ArrowUp" && !this.box.value) this.restore([{ text: this.#sent, images: [] }]);
    else return;
    event.preventDefault();
  }

  #submit() {
    const draft = { text: this.box.value, images: this.#images };
    if (!draft.text.trim()) return;
    this.#sent = draft.text;
    this.box.value = "";
    this.completer.close();
    this.#showPictures([]);
    this.box.focus();
    this.#sending = this.#sending.then(async () => {
      if (!(await this.chat.send(draft.text, draft.images))) this.restore([draft]);
    });
  }

  async #stop() {
    this.box.focus();
    this.restore((await this.chat.attempt("stop")) ?? []);
  }

  /**
   * @param {Event} event
   * @param {DataTransfer | null} data
   */
  async #attach(event, data) {
    const files = [...(data?.files ?? [])].filter(({ type }) => type.startsWith("image/"));
    // Spreadsheets put a picture of the copied cells beside their text.
    if (!files.length || data?.getData("text/plain").includes("\t")) return;
    event.preventDefault();
    if (this.#images.length + files.length > MOST_PICTURES) {
      return this.chat.complain(`A message can hold ${MOST_PICTURES} images.`);
    }
    try {
      const added = await Promise.all(files.map(shrink));
      this.#showPictures([...this.#images, ...added]);
    } catch {
      this.chat.complain("That image could not be read. Use a PNG, JPEG, GIF or WebP.");
    }
  }

  /** @param {Picture[]} images */
  #showPictures(images) {
    this.#images = images;
    const thumbnail = (/** @type {Picture} */ picture) =>
      h(
        "span",
        {},
        h("img", { alt: "Attached image", src: `data:${picture.media_type};base64,${picture.base64}` }),
        iconButton("close", "Remove image", () =>
          this.#showPictures(images.filter((other) => other !== picture)),
        ),
      );
    fill(this.pictures, ...images.map(thumbnail));
    this.#refresh();
  }
}

/**
 * @param {File} file
 * @returns {Promise<Picture>}
 */
async function shrink(file) {
  const bitmap = await createImageBitmap(file);
  const scale = Math.min(1, LONGEST_SIDE / Math.max(bitmap.width, bitmap.height));
  const canvas = h("canvas", {
    width: Math.ceil(bitmap.width * scale),
    height: Math.ceil(bitmap.height * scale),
  });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.fillStyle = "white"; // Or a transparent chart turns black as a JPEG.
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  const media_type = canvas.toDataURL("image/png").length > LARGEST_PNG ? "image/jpeg" : "image/png";
  return { media_type, base64: canvas.toDataURL(media_type, 0.85).split(",")[1] ?? "" };
}
