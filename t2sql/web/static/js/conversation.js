// A conversation is its turns. Each turn knows its question, and the answer that the question follows.

import { get, stream } from "./api.js";
import { answerCard } from "./card.js";
import { dropCharts } from "./chart.js";
import { named } from "./codes.js";
import { button, fill, h, problem } from "./dom.js";
import { t } from "./labels.js";

export class Conversation {
  thread = h("div.stack.thread");
  #turns = [];
  #queue = Promise.resolve();
  #onChange;

  /** `onChange` is called when a turn is added, and with its answer when it ends. */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** The ids of its entries in the log. */
  get address() {
    return this.#turns.flatMap((turn) => turn.answer?.id ?? []).join(",");
  }

  get isEmpty() {
    return this.#turns.length === 0;
  }

  /** Shows the turns at an address. Nothing is asked again. */
  async restore(address) {
    const ids = address.split(",").filter((id) => /^\d{1,15}$/.test(id));
    const query = ids.map((id) => ["turn", id]);
    for (const answer of ids.length > 0 ? await get("conversation", query) : [])
      this.#show(this.#add(answer.question, answer.follows), answer);
  }

  /** `follows` is an answer's id, or null. Left out, it is the latest that can be followed. */
  ask(question, follows) {
    this.#send(this.#add(question, follows));
  }

  end() {
    for (const turn of this.#turns) turn.cancel?.();
    dropCharts(this.thread);
  }

  #add(question, follows) {
    const turn = { question, follows, element: h("article.card.stack.turn") };
    turn.ask = (...asked) => this.ask(...asked);
    turn.retry = (note) => this.#send(turn, note);
    this.#turns.push(turn);
    this.thread.append(turn.element);
    return turn;
  }

  #draw(turn, ...content) {
    dropCharts(turn.element);
    fill(turn.element, h("h2", turn.question), content);
  }

  #show(turn, answer, note) {
    turn.answer = answer;
    this.#draw(turn, note, answerCard(answer, turn));
  }

  #send(turn, note) {
    const stages = h("ol.stages", h("li.waiting", t("Waiting for its turn")));
    const controller = new AbortController();
    const fail = (error) => {
      const retry = button("button", "Retry", () => turn.retry(note));
      this.#draw(turn, note, problem(error), h("div.row", retry));
      turn.element.ariaBusy = null;
    };
    turn.cancel = () => {
      controller.abort();
      fail(new DOMException(t("Cancelled."), "AbortError"));
    };
    this.#draw(turn, note, h("div.row", stages, button("button.end", "Cancel", turn.cancel)));
    turn.element.ariaBusy = "true";
    this.#onChange();
    turn.element.scrollIntoView({ block: "nearest" });

    // A question typed ahead waits for the answer that it may follow up on.
    this.#queue = this.#queue.then(async () => {
      try {
        const answer = await this.#answer(turn, stages, controller.signal);
        this.#show(turn, answer, note);
        turn.element.ariaBusy = null;
        this.#onChange(answer);
        turn.element.scrollIntoView();
      } catch (error) {
        if (!controller.signal.aborted) fail(error);
      }
    });
  }

  async #answer(turn, stages, signal) {
    const earlier = this.#turns.slice(0, this.#turns.indexOf(turn));
    const latest = earlier.findLast(({ answer }) => answer?.can_be_followed)?.answer.id ?? null;
    const asked = { question: turn.question, follows: turn.follows === undefined ? latest : turn.follows };
    for await (const { stage, answer } of stream("ask", asked, signal)) {
      if (answer) return answer;
      // "asking MODEL" and "repair 1: KIND" go by their first word.
      const name = named("stage", stage.split(" ")[0]);
      stages.querySelector(".waiting")?.remove();
      [...stages.children].find((item) => item.textContent === name)?.remove();
      stages.append(h("li", name));
    }
    throw new Error(t("The console stopped before it had the answer."));
  }
}
