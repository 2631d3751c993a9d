import { h } from "./dom.js";
import { t } from "./labels.js";

// Distinct to colour-blind eyes, and visible on both themes.
const COLOURS = ["#6470e8", "#e69f00", "#16a886", "#d55e00", "#56b4e9", "#cc79a7", "#8f98a8", "#a3a32b"];
const GRID = "#8884";

export function restyleCharts() {
  for (const chart of Object.values(Chart.instances)) chart.update("none");
}

/** Frees the charts inside `element`, before it is thrown away. */
export function dropCharts(element) {
  for (const canvas of element.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
}

/** Drawn from floats, so its figures are rounded. The table has the exact ones. */
export function chartOf({ kind, title, labels, series, fraction }) {
  const canvas = h("canvas", {
    role: "img",
    "aria-label": t("A chart of {0}. The table has its values.", title),
  });
  const frame = h("div.chart", canvas);
  const color = () => getComputedStyle(document.documentElement).color;
  const sideways =
    kind === "bar" && (labels.length > 8 || labels.some((label) => label.length * labels.length > 60));
  if (sideways) frame.style.height = `${5 + labels.length * 1.6}rem`;

  const style = fraction ? "percent" : "decimal";
  const tick = new Intl.NumberFormat("en", { style, notation: "compact", maximumSignificantDigits: 4 });
  const digits = { maximumFractionDigits: 2, maximumSignificantDigits: 3, roundingPriority: "morePrecision" };
  const figure = new Intl.NumberFormat("en", { style, ...digits });
  const values = { beginAtZero: true, border: { display: false }, grid: { color: GRID, lineWidth: 0.5 } };
  values.ticks = { color, maxTicksLimit: 6, callback: (value) => tick.format(value) };
  const names = { grid: { display: false }, border: { color: GRID } };
  names.ticks = { color, maxRotation: 0, autoSkip: !sideways, autoSkipPadding: 16 };
  const datasets = series.map(({ name, values: data }, at) => ({
    label: name,
    data,
    borderColor: COLOURS[at % COLOURS.length],
    backgroundColor: COLOURS[at % COLOURS.length],
    maxBarThickness: 56,
  }));

  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  new Chart(canvas, {
    type: kind,
    data: { labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: sideways ? "y" : "x",
      scales: sideways ? { x: values, y: names } : { x: names, y: values },
      elements: {
        bar: { borderRadius: 4 },
        line: { borderWidth: 2 },
        point: { radius: labels.length > 40 ? 1 : 2.5 },
      },
      interaction: { mode: "index", intersect: false, axis: sideways ? "y" : "x" },
      plugins: {
        title: { display: true, text: title, align: "start", color, padding: { bottom: 12 } },
        legend: {
          display: series.length > 1,
          position: "bottom",
          labels: { color, boxWidth: 10, boxHeight: 10 },
        },
        tooltip: {
          callbacks: {
            label: ({ dataset, raw }) => ` ${dataset.label}: ${raw === null ? "–" : figure.format(raw)}`,
          },
        },
      },
    },
  });
  return frame;
}
