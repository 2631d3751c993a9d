import { get, takeToken } from "./api.js";
import { restyleCharts } from "./chart.js";
import { badge, fill, h, latestInto } from "./dom.js";
import { language, t } from "./labels.js";
import { askPage } from "./pages/ask.js";
import { catalogPage } from "./pages/catalog.js";
import { changesPage } from "./pages/changes.js";
import { checksPage } from "./pages/checks.js";
import { historyPage } from "./pages/history.js";
import { statisticsPage } from "./pages/statistics.js";
import { currentPlace } from "./place.js";

const PAGES = {
  ask: askPage,
  catalog: catalogPage,
  history: historyPage,
  statistics: statisticsPage,
  checks: checksPage,
  changes: changesPage,
};

const main = document.getElementById("page");
const theme = document.getElementById("theme");
const show = latestInto(main);
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

async function route() {
  takeToken();
  if (!Object.hasOwn(PAGES, currentPlace().page)) history.replaceState(null, "", "#ask");
  sessionStorage.place = location.hash;
  const { page: name, parameters } = currentPlace();
  for (const tab of document.querySelectorAll(".bar nav a")) {
    tab.ariaCurrent = tab.dataset.page === name ? "page" : null;
    if (tab.ariaCurrent) document.title = `${tab.textContent} · t2sql`;
  }
  await show(async () => {
    const project = await get("project");
    fill(
      document.getElementById("project"),
      h("strong", project.name),
      badge(project.adapter, "plain"),
      project.role && badge(t("role: {0}", project.role), "accent"),
    );
    return PAGES[name](parameters);
  });
  scrollTo(0, 0);
  main.querySelector(".turn:last-child, [data-scroll]")?.scrollIntoView();
  const first = main.querySelector("[data-focus]");
  (first ?? main).focus({ preventScroll: !first });
}

function translateFrame() {
  document.documentElement.lang = language;
  for (const element of document.querySelectorAll("#skip, .bar nav a")) fill(element, t(element.textContent));
  for (const element of document.querySelectorAll(".bar [aria-label]"))
    element.ariaLabel = t(element.ariaLabel);
  theme.title = theme.ariaLabel;
}

function applyTheme() {
  document.documentElement.dataset.theme = localStorage.theme ?? (prefersDark.matches ? "dark" : "light");
  restyleCharts();
}

theme.addEventListener("click", () => {
  localStorage.theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  applyTheme();
});
document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("keydown", (event) => {
  const field = main.querySelector("[data-search]");
  if (event.key !== "/" || !field || event.target.matches("input, select")) return;
  event.preventDefault();
  field.focus();
});
prefersDark.addEventListener("change", applyTheme);
addEventListener("hashchange", route);
translateFrame();
applyTheme();
route();
