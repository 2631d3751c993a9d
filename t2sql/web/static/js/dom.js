// Elements are built from nodes and text, never from markup, so users' text stays text.
// A `title` or `label` given to the parts below is English, and they translate it. A `text` they show as it is.

import { t } from "./labels.js";

/** `h("a.chip", {href, onclick}, ...children)`. The attributes may be left out; empty children are skipped. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  // Without it a browser may draw Hangul in a Japanese or Chinese font, and read it out as English.
  if (children.flat(Infinity).some((child) => typeof child === "string" && /[가-힣]/.test(child)))
    element.lang = "ko";
  return element;
}

export const badge = (text, tone) => h("span.badge", { "data-tone": tone }, text);

export const words = (items) =>
  items.length > 0 &&
  h(
    "span.words",
    items.map((item) => badge(item, "plain")),
  );

export const commas = (nodes) => nodes.flatMap((node, at) => (at ? [", ", node] : [node]));

/** A message or a description, with what stands between backticks set as code. */
export const prose = (text) => text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? h("code", part) : part));

export const problem = (error) =>
  h(
    "p.notice",
    { role: "alert", "data-tone": error.name === "AbortError" ? "plain" : "error" },
    prose(error.message),
  );

export const nothing = (label) => h("p.nothing", t(label));

export const list = (items) =>
  items.length > 0 &&
  h(
    "ul.plain",
    items.map((item) => h("li", item)),
  );

export const section = (title, body, ...values) =>
  body && h("section.part", h("h3", t(title, ...values)), body);

export const fold = (text, ...body) => h("details.fold", h("summary", text), h("div", body));

/** A description list of the pairs that have a value. */
export function facts(pairs) {
  const given = Object.entries(pairs).filter(([, value]) => value && value.length !== 0);
  return (
    given.length > 0 &&
    h(
      "dl.facts",
      given.map(([name, value]) => [h("dt", t(name)), h("dd", value)]),
    )
  );
}

export const tiles = (pairs) =>
  h(
    "dl.tiles",
    Object.entries(pairs).map(([name, value]) => h("div.card", h("dt", t(name)), h("dd", value))),
  );

export const button = (selector, label, onclick) => h(selector, { type: "button", onclick }, t(label));

export const field = (label, control) => h("label.field", t(label), control);

/** Calls `work` once the typing in `control` pauses. */
export function typed(control, work) {
  let timer;
  control.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(work, 150);
  });
  return control;
}

/** Ignores further presses of `pressed` while `work` runs, and shows its outcome or its error in `place`. */
async function whileBusy(pressed, place, work) {
  if (pressed.ariaBusy) return;
  pressed.ariaBusy = "true";
  fill(place, await work().catch(problem));
  pressed.ariaBusy = null;
}

export function action(selector, label, place, work) {
  const element = button(selector, label, () => whileBusy(element, place, work));
  return element;
}

/** A button that opens a form in `place`. `text` is shown as it is, and `save` is given the form. */
export function formButton(text, place, fields, save) {
  const opener = h("button", { type: "button", onclick: open }, text);

  function open() {
    const [outcome, submit] = [h("div"), h("button.primary", t("Save"))];
    const onsubmit = (event) => {
      event.preventDefault();
      whileBusy(submit, outcome, () => save(form));
    };
    const form = h(
      "form.stack.inset",
      { onsubmit, onkeydown: (event) => event.key === "Escape" && close() },
      h("div.row", fields(), submit, button("button.quiet", "Cancel", close)),
      outcome,
    );
    fill(place, form);
    form.elements[0].focus();
    form.scrollIntoView({ block: "nearest" });
  }

  function close() {
    fill(place);
    opener.focus();
  }

  return opener;
}

/** A loader for `place` on which only the latest call counts, whatever order the replies come in. */
export function latestInto(place) {
  let latest;
  return async (build) => {
    const mine = (latest = Symbol());
    place.ariaBusy = "true";
    const content = await build().catch(problem);
    if (mine !== latest) return;
    fill(place, content);
    place.ariaBusy = null;
  };
}

export function download(name, content) {
  const url = URL.createObjectURL(new Blob([content], { type: "text/csv;charset=utf-8" }));
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
