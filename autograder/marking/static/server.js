// Talks to the server. Changes go out one at a time, in order, and are kept until they arrive.

const { api, xsrf, token } = document.body.dataset;
const RETRY_MS = 1500;

/** The server understood, and said no. Asking again would not help. */
export class Refusal extends Error {}

/** The marker's link has been withdrawn. */
export class Withdrawal extends Error {}

async function request(path, options) {
  const headers = { "X-XSRFToken": xsrf, "X-Marker-Token": token, "Content-Type": "application/json" };
  const response = await fetch(api + path, { headers, ...options }).catch(() => {
    throw new Error("The server is not answering. Start it again, and keep this page open.");
  });
  if (response.ok) return response.json();
  if ([400, 409].includes(response.status)) throw new Refusal((await response.json()).message);
  if (response.status === 403 && token) throw new Withdrawal("Your link has been withdrawn.");
  if (response.status === 403) throw new Error("Log in again in another tab, and keep this one open.");
  throw new Error(`The server failed (${response.status}). Its log says why.`);
}

export const get = (name, query = {}) => request(`${name}?${new URLSearchParams(query)}`);
export const post = (name, body) => request(name, { method: "POST", body: JSON.stringify(body) });

/** The outbox holds changes of marks, each `{scope, answers, old, mark, continues}`, until they are saved. */
export class Outbox {
  waiting = [];
  writes = 0; // counts everything that this page has begun to write
  #others = 0; // the writes on their way that are not marks
  sent = Promise.resolve();

  constructor(onStatus, onRefusal) {
    Object.assign(this, { onStatus, onRefusal });
    addEventListener("beforeunload", (event) => this.waiting.length && event.preventDefault());
  }

  get isBusy() {
    return this.waiting.length + this.#others > 0;
  }

  /** Posts something other than a mark, after the marks that are waiting. It is not retried. */
  async post(name, body) {
    this.writes += 1;
    this.#others += 1;
    return this.sent.then(() => post(name, body)).finally(() => (this.#others -= 1));
  }

  add(change) {
    this.writes += 1;
    const last = this.waiting.at(-1);
    // The first in line is already on its way.
    if (this.waiting.length > 1 && last.answers === change.answers) last.mark = change.mark;
    else if (this.waiting.push({ ...change }) === 1) this.sent = this.#sendAll();
  }

  async #sendAll() {
    this.onStatus("Saving…");
    while (this.waiting.length) {
      const { scope, answers, old, mark, continues } = this.waiting[0];
      const seen = Object.fromEntries(answers.map((each) => [each.submission, each.digest]));
      try {
        const body = { part: answers[0].part, seen, old, new: mark };
        await (scope.sample ? post("second_mark", body) : post("mark", { ...body, continues }));
        this.waiting.shift();
      } catch (error) {
        await this.#failed(error, answers[0]);
      }
    }
    this.onStatus("Saved");
  }

  async #failed(error, answer) {
    if (error instanceof Refusal) {
      const lost = this.waiting.filter((change) => change.answers.includes(answer));
      this.waiting = this.waiting.filter((change) => !lost.includes(change));
      this.onRefusal(lost.at(-1), error.message);
    } else {
      this.onStatus(`Changes not saved: ${this.waiting.length}. ${error.message}`, true);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}
