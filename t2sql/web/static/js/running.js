// A long job of the server's, which goes on while other pages are visited.

import { button, fill, h, problem } from "./dom.js";
import { t } from "./labels.js";

export class Job {
  /** Shows that it runs, with a way to cancel it; and afterwards its error, if any. */
  element = h("div");
  #progress = h("li");
  #controller = null;

  get isRunning() {
    return this.#controller !== null;
  }

  report(done, total) {
    fill(this.#progress, t("{0} of {1} done", done, total));
  }

  /** `work` is given the signal that Cancel aborts. One runs at a time. */
  async run(work) {
    if (this.isRunning) return;
    const controller = (this.#controller = new AbortController());
    const cancel = button("button", "Cancel", () => controller.abort());
    fill(this.#progress, t("Starting"));
    fill(this.element, h("div.row", h("ol.stages", this.#progress), cancel));
    fill(this.element, await work(controller.signal).catch(problem));
    this.#controller = null;
  }
}
