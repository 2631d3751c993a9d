// The console's own labels, in the browser's language. Never pass users' text through `t`.

import { KOREAN } from "./korean.js";

export const language = navigator.language.split("-")[0] === "ko" ? "ko" : "en";

const LABELS = new Map(language === "ko" ? Object.entries(KOREAN) : []);

/** The label for an English one, with `values` in the place of {0} and {1}. */
export const t = (english, ...values) =>
  (LABELS.get(english) ?? english).replace(/\{(\d)\}/g, (_, at) => values[at]);
