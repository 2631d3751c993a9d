// Elements are built from nodes and text, never from markup, so users' text stays text.
// The titles and names given to the parts below are English labels, which they translate.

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
  if (children.flat().some((child) => typeof child === "string" && /[가-힣]/.test(child)))
    element.lang = "ko";
  return element;
}

export const link = (page, parameters) => `#${page}?${new URLSearchParams(parameters)}`;

export const badge = (text, tone) => h("span.badge", { "data-tone": tone }, text);

/** A status or a grade, in its own colour. */
export const outcomeBadge = (outcome) => badge(t(outcome), outcome);

/** One of our own messages, with its `commands` set as code. */
export const prose = (text) => text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? h("code", part) : part));

export const problem = (error) =>
  h("p.notice", { role: "alert", "data-tone": "error" }, prose(error.message));

export const nothing = (text) => h("p.nothing", t(text));

export const list = (items) =>
  items.length > 0 &&
  h(
    "ul.plain",
    items.map((item) => h("li", item)),
  );

export const section = (title, body, ...values) =>
  body && h("section.part", h("h3", t(title, ...values)), body);

export const fold = (title, ...body) => h("details.fold", h("summary", t(title)), h("div", body));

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

/** A button that ignores presses while `work` runs, and shows its outcome or its error in `place`. */
export function action(selector, label, place, work) {
  const button = h(selector, { type: "button" }, t(label));
  button.addEventListener("click", async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      fill(place, await work(button));
    } catch (error) {
      fill(place, problem(error));
    }
    button.ariaBusy = null;
  });
  return button;
}

/** A loader for `place` on which only the latest call counts, whatever order the replies come in. */
export function latestInto(place) {
  let latest;
  return async (build) => {
    const mine = (latest = Symbol());
    const content = await build().catch(problem);
    if (mine === latest) fill(place, content);
  };
}

export function download(name, content) {
  const url = URL.createObjectURL(new Blob([content], { type: "text/csv;charset=utf-8" }));
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
