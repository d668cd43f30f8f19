/** The side-bar tab. Each notebook has a chat of its own, and the tab shows the active notebook's. */

import { Chat } from "../chat/chat.js";
import { button, fill, h, icon, iconSource } from "../chat/dom.js";
import { LabIcon, Widget } from "./packages.js";

/** @typedef {import("./attachment.js").Attachment} Attachment */

// Lab recolours the parts of an icon that have this class.
const svgstr = iconSource("logo")
  .replace("<path", '<path class="jp-icon3"')
  .replace("currentColor", "#616161");

export class Sidebar extends Widget {
  /** @type {Attachment | undefined} */
  #attachment;
  /** @type {WeakMap<Attachment, Chat>} */
  #chats = new WeakMap();
  #notice = h("div", { class: "lc-theme lc-obstacle", role: "status" });

  /** @param {(attachment: Attachment, path: string) => void} openFile */
  constructor(openFile) {
    super();
    this.openFile = openFile;
    this.id = "localcode-panel";
    this.title.caption = "Local Code";
    this.title.icon = new LabIcon({ name: "localcode:logo", svgstr });
    this.addClass("lc-sidebar");
    this.node.role = "region";
    this.node.ariaLabel = "Local Code";
  }

  /** @param {Attachment | undefined} attachment */
  follow(attachment) {
    this.#attachment = attachment;
    if (this.isVisible) this.#draw();
  }

  /** The active notebook's chat. It is made when first wanted, since the kernel then loads the agent. */
  get chat() {
    const attachment = this.#attachment;
    return attachment && (this.#chats.get(attachment) ?? this.#makeChat(attachment));
  }

  /** @override */
  onAfterShow() {
    this.#draw();
  }

  /** @override */
  onAfterAttach() {
    this.follow(this.#attachment);
  }

  /** @override */
  onActivateRequest() {
    if (!this.node.matches(":focus-within")) this.chat?.composer.box.focus();
  }

  /** @param {Attachment} attachment */
  #makeChat(attachment) {
    const chat = new Chat(attachment.link, (path) => this.openFile(attachment, path));
    this.#chats.set(attachment, chat);
    const update = () => {
      if (attachment.state === "ready") chat.open();
      if (attachment === this.#attachment) this.follow(attachment);
    };
    attachment.link.on("state", update);
    if (attachment.state === "ready") chat.open();
    return chat;
  }

  #draw() {
    const { chat } = this;
    const state = this.#attachment?.state;
    if (!this.node.contains(chat?.node ?? this.#notice) || !chat) fill(this.node, this.#notice, chat?.node);
    this.node.dataset.state = state ?? "no-notebook";
    fill(this.#notice, ...obstacle(this.#attachment));
  }
}

/**
 * Why there is no chat, and what to do about it.
 * @param {Attachment | undefined} attachment
 * @returns {import("../chat/dom.js").Child[]}
 */
function obstacle(attachment) {
  const say = (/** @type {string} */ text) => h("p", {}, text);
  if (!attachment) return [icon("logo"), say("Open a notebook to work with Local Code.")];
  const { state, detail } = attachment;
  const retry = button("Try again", () => attachment.attach());
  switch (state) {
    case "ready":
      return [];
    case "connecting":
      return ["Waiting for the kernel…"];
    case "no-kernel":
      return [icon("logo"), say("Local Code works inside the notebook's kernel. Start one to go on.")];
    case "not-python":
      return [icon("logo"), say("Local Code needs an IPython kernel.")];
    case "missing":
      return [
        icon("logo"),
        say("This kernel's environment does not have Local Code, which needs Python 3.15. Install it there:"),
        h("pre", {}, `"${detail}" -m pip install path/to/localcode-jupyter`),
        say("Give the folder or git address that you first installed it from."),
        retry,
      ];
    case "failed":
      return [
        icon("logo"),
        say("Local Code could not be loaded in this kernel."),
        h("pre", {}, detail),
        retry,
      ];
  }
}
