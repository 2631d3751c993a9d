// A combobox of the project's terms: arrows choose, Tab or Enter takes the choice, Escape closes.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { t } from "./labels.js";

export function completionFor(input) {
  const box = h("ul.completions", {
    id: "completions",
    role: "listbox",
    "aria-label": t("Terms"),
    hidden: true,
  });
  let offer = { start: 0, terms: [] };
  let chosen = -1;
  let asked;

  function show(found) {
    const kept = offer.terms[chosen]; // A late reply must not undo a choice made from the earlier list.
    offer = found;
    const option = (term, at) =>
      h("li", { id: `term-${at}`, role: "option", onmousedown: (event) => take(event, at) }, term);
    fill(box, offer.terms.map(option));
    box.hidden = offer.terms.length === 0;
    input.ariaExpanded = String(!box.hidden);
    choose(offer.terms.indexOf(kept));
  }

  function close() {
    asked = null;
    show({ start: 0, terms: [] });
  }

  function choose(at) {
    chosen = at;
    [...box.children].forEach((option, index) => (option.ariaSelected = String(index === at)));
    input.setAttribute("aria-activedescendant", box.children[at]?.id ?? "");
  }

  function take(event, at) {
    event.preventDefault();
    const end = input.selectionStart;
    input.setRangeText(`${offer.terms[at]} `, Math.min(offer.start, end), end, "end");
    close();
  }

  input.addEventListener("input", async () => {
    choose(-1);
    const text = (asked = input.value.slice(0, input.selectionStart));
    const found = await get("completions", { text: text.slice(-200) }).catch(() => null);
    if (!found || text !== asked) return;
    show({ start: [...text].slice(0, -found.typed).join("").length, terms: found.terms });
  });
  input.addEventListener("keydown", (event) => {
    // While Hangul is being composed, these keys belong to the input method.
    if (box.hidden || event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      const next = chosen + step;
      choose(next < 0 ? offer.terms.length - 1 : next % offer.terms.length);
    } else if (["Tab", "Enter"].includes(event.key) && !event.shiftKey && chosen >= 0) take(event, chosen);
    else if (["Escape", "Enter", "ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key)) close();
  });
  input.addEventListener("blur", close);
  input.addEventListener("click", close);
  Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false" });
  input.setAttribute("aria-controls", box.id);
  return { box, close };
}
