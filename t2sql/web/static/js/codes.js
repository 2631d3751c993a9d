// The server's codes, in words.

import { badge } from "./dom.js";
import { t } from "./labels.js";

const WORDS = {
  outcome: {
    answered: t("Answered"),
    empty: t("No rows"),
    clarify: t("Needs a choice"),
    refused: t("Not answered"),
    blocked: t("Blocked"),
    error: t("Failed"),
    succeeded: t("Answered, with or without rows"),
    stopped: t("Stopped for any reason"),
    stop: t("Stopped for any reason"),
    ambiguous: t("More than one meaning"),
    not_understood: t("Not understood"),
    off_topic: t("Not about the data"),
    help: t("Empty question"),
    write: t("Would change data"),
    access: t("No access"),
    syntax: t("Invalid SQL"),
    unknown_name: t("Unknown name"),
    unknown_value: t("Unknown value"),
    unsupported: t("No safe way to compute it"),
    grain: t("Could count rows twice"),
    cost: t("Too costly"),
    timeout: t("Took too long"),
    warehouse: t("Warehouse problem"),
    llm: t("LLM problem"),
    cancelled: t("Cancelled"),
    internal: t("Fault in t2sql"),
  },
  grade: { correct: t("Correct"), partial: t("Partial"), incorrect: t("Incorrect") },
  route: { verified: t("Verified question"), builtin: t("Built-in planner"), llm: "LLM" },
  interface: {
    web: t("Console"),
    cli: t("Command line"),
    prompt: t("Terminal prompt"),
    mcp: t("Coding agent"),
    api: t("Python program"),
    verify: t("Checks"),
    preview: t("Previews"),
  },
  domain: { "(none)": t("No domain") },
  stage: {
    catalog: t("Reading the project"),
    plan: t("Reading the question"),
    search: t("Finding the models"),
    asking: t("Asking the LLM"),
    llm: t("Asking the LLM"),
    looking: t("Looking things up"),
    repair: t("Correcting the query"),
    compile: t("Writing SQL"),
    check: t("Checking"),
    run: t("Running it"),
    summary: t("Summing up"),
  },
  fault: {
    retrieval: t("Finding the models"),
    generation: t("Writing SQL"),
    validation: t("Checking"),
    cost: t("Too costly"),
    access: t("No access"),
    data: t("The data"),
  },
  term: { metric: t("Metric"), model: t("Model"), column: t("Column"), condition: t("Some rows") },
  metric: {
    simple: t("Simple"),
    ratio: t("Ratio"),
    derived: t("From other metrics"),
    cumulative: t("Cumulative"),
    conversion: t("Conversion"),
  },
  key: {
    proved: t("Proved"),
    assumed: t("Held by its test"),
    unproven: t("Not proved"),
    broken: t("Can repeat"),
  },
};

/** A code that has no words here is shown with spaces for its underscores. */
export const named = (kind, code) =>
  Object.hasOwn(WORDS[kind], code) ? WORDS[kind][code] : kind === "domain" ? code : code.replaceAll("_", " ");

/** In the colour of its code. */
export const codeBadge = (kind, code) => badge(named(kind, code), code);
