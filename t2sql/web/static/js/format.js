// For figures about questions. Result cells arrive as text, and never pass through a JavaScript number.

import { t } from "./labels.js";

const NONE = "–";

export const count = (value) => value?.toLocaleString("en") ?? NONE;

export const percent = (value) => (value == null ? NONE : `${Math.round(value * 100)}%`);

export const dollars = (value) =>
  value == null ? t("price unknown") : `$${value.toFixed(value && value < 1 ? 4 : 2)}`;

export function duration(seconds) {
  if (seconds == null) return NONE;
  return seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`;
}

export const moment = (iso) => iso.slice(0, 16).replace("T", " ");
