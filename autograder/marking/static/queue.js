// Runs a marker's actions in turn, so that a key never lands on an answer that is still on its way.

export class Queue {
  #last = Promise.resolve();
  #round = 0; // an action runs only in the round in which it was asked for
  #endings = new Map(); // why each earlier round ended
  #interruptions = 0;

  constructor(onError) {
    this.onError = onError;
  }

  get isInterrupted() {
    return this.#interruptions > 0;
  }

  /** Resolves as soon as the action has "started", or else with "dropped" or "failed". */
  add(action) {
    if (this.isInterrupted) return Promise.resolve("dropped");
    const round = this.#round;
    return new Promise((resolve) => {
      this.#append(() => {
        if (round !== this.#round) return resolve(this.#endings.get(round));
        resolve("started"); // which is heard once the action has had the chance to take the focus
        return action();
      });
    });
  }

  /** Runs an action in place of those that are waiting, and takes no others until it has ended. */
  interrupt(action) {
    this.drop();
    this.#interruptions += 1;
    this.#append(action);
    this.#append(() => (this.#interruptions -= 1));
  }

  /** Forgets the waiting actions, since they were meant for an answer that is not coming. */
  drop(why = "dropped") {
    this.#endings.set(this.#round++, why);
  }

  #append(action) {
    this.#last = this.#last.then(action).catch((error) => {
      this.drop("failed");
      this.onError(error);
    });
  }
}
