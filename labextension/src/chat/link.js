/** Calls between this tab and the kernel, in both directions. The other half is `link.py`. */

/** @typedef {import("@jupyterlab/services").Kernel.IKernelConnection} Kernel */
/** @typedef {Record<string, any>} Message */

// The server drops a browser that sends over 10 MB at once, and one cell's outputs can be larger.
const PIECE = 1_000_000;

export class Disconnected extends Error {
  constructor() {
    super("The kernel is not connected.");
  }
}

export class Link {
  /** @type {Record<string, (params: any) => unknown>} What the kernel may call. */
  methods = {};
  tab = randomId();
  /** @type {(message: Message) => Promise<boolean>} Resolves to whether the kernel's half is there. */
  post = async () => false;
  #events = new EventTarget();
  /** @type {Map<string, { resolve: (result: any) => void, reject: (error: Error) => void }>} */
  #awaited = new Map();

  /**
   * @param {string} method
   * @param {Message} [params]
   * @returns {Promise<any>}
   */
  call(method, params = {}) {
    const id = randomId();
    return new Promise((resolve, reject) => {
      this.#awaited.set(id, { resolve, reject });
      this.post({ tab: this.tab, id, method, params }).then((heard) => heard || reject(new Disconnected()));
    }).finally(() => this.#awaited.delete(id));
  }

  /**
   * @param {string} event
   * @param {(message: any) => unknown} listener
   */
  on(event, listener) {
    this.#events.addEventListener(event, (sent) => listener(/** @type {CustomEvent} */ (sent).detail));
  }

  /** @param {Message} message */
  receive(message) {
    if (message.to && message.to !== this.tab) return;
    if (message.event) this.#events.dispatchEvent(new CustomEvent(message.event, { detail: message }));
    else if (message.method) this.#serve(message);
    else if ("error" in message) this.#awaited.get(message.reply)?.reject(new Error(message.error));
    else this.#awaited.get(message.reply)?.resolve(message.result);
  }

  /** The kernel has gone, and with it the answers that it owed. */
  drop() {
    for (const { reject } of this.#awaited.values()) reject(new Disconnected());
    this.receive({ event: "dropped" });
  }

  /**
   * Go through the control channel, which a busy kernel still reads.
   * @param {Kernel} kernel
   * @returns {() => void} Lets go of the kernel.
   */
  use(kernel) {
    /** @type {(sender: unknown, message: any) => void} */
    const listen = (_, { content }) => {
      if (content.comm_id === "localcode") this.receive(content.data);
    };
    // A cell's request names its tab by the same id.
    this.tab = kernel.clientId;
    this.post = (message) => sendInPieces(kernel, message);
    kernel.iopubMessage.connect(listen);
    return () => kernel.iopubMessage.disconnect(listen);
  }

  /** @param {Message} request */
  async #serve({ id, method, params }) {
    const handler = this.methods[method];
    if (!handler) return; // An inline chat shares its tab with the extension, which will answer.
    const reply = { tab: this.tab, reply: id };
    try {
      this.post({ ...reply, result: await handler(params) });
    } catch (error) {
      this.post({ ...reply, error: /** @type {Error} */ (error).message });
    }
  }
}

/**
 * @param {Kernel} kernel
 * @param {Message} message
 */
async function sendInPieces(kernel, message) {
  // Escaped, the two halves of an emoji can be cut apart.
  const whole = JSON.stringify(message).replace(
    /[\ud800-\udfff]/g,
    (half) => `\\u${half.charCodeAt(0).toString(16)}`,
  );
  const heard = [];
  for (let start = 0; start < whole.length; start += PIECE) {
    const [text, last] = [whole.slice(start, start + PIECE), start + PIECE >= whole.length];
    heard.push(sendControl(kernel, { tab: message.tab, text, first: start === 0, last }));
  }
  return (await Promise.all(heard)).every(Boolean);
}

/**
 * @param {Kernel} kernel
 * @param {Message} localcode
 */
async function sendControl(kernel, localcode) {
  const header = {
    msg_id: randomId(),
    msg_type: "comm_info_request",
    session: kernel.clientId,
    username: kernel.username,
    date: new Date().toISOString(),
    version: "5.3",
  };
  /** @type {any} */
  const request = {
    channel: "control",
    header,
    parent_header: {},
    metadata: {},
    content: { localcode },
    buffers: [],
  };
  try {
    const reply = await kernel.sendControlMessage(request, true).done;
    return "localcode" in reply.content;
  } catch {
    return false; // The kernel died or restarted first.
  }
}

function randomId() {
  return crypto.getRandomValues(new Uint32Array(3)).join("-");
}
