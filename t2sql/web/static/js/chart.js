import { h } from "./dom.js";
import { heatmap } from "./heatmap.js";
import { t } from "./labels.js";

// Distinct to colour-blind eyes, and visible on both themes.
const COLOURS = ["#6470e8", "#e69f00", "#16a886", "#d55e00", "#56b4e9", "#cc79a7", "#8f98a8", "#a3a32b"];
const STEPS = { total: COLOURS[0], up: COLOURS[2], down: COLOURS[3] };
const GRID = "#8884";

export function restyleCharts() {
  for (const chart of Object.values(Chart.instances)) chart.update("none");
}

/** Frees the charts inside `element`, before it is thrown away. */
export function dropCharts(element) {
  for (const canvas of element.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
}

/** Drawn from floats, so its figures are rounded. The table has the exact ones. */
export function chartOf(chart) {
  const style = chart.fraction ? "percent" : "decimal";
  const tick = new Intl.NumberFormat("en", { style, notation: "compact", maximumSignificantDigits: 4 });
  const digits = { maximumFractionDigits: 2, maximumSignificantDigits: 3, roundingPriority: "morePrecision" };
  const figure = new Intl.NumberFormat("en", { style, ...digits });
  const inCell = new Intl.NumberFormat("en", { style, notation: "compact", maximumSignificantDigits: 3 });
  return chart.kind === "heatmap" ? heatmap(chart, inCell.format) : drawn(chart, tick, figure);
}

/** Each step is a bar that floats from the running total. The first and the last are totals. */
function waterfall(values) {
  const isTotal = (at) => at === 0 || at === values.length - 1;
  let level = values[0];
  return {
    data: values.map((value, at) => (isTotal(at) ? [0, value] : [level, (level += value)])),
    backgroundColor: values.map((value, at) => STEPS[isTotal(at) ? "total" : value < 0 ? "down" : "up"]),
    borderSkipped: false,
    minBarLength: 2,
  };
}

function drawn({ kind, title, labels, series, axis }, tick, figure) {
  const canvas = h("canvas", {
    role: "img",
    "aria-label": t("A chart of {0}. The table has its values.", title),
  });
  const frame = h("div.chart", canvas);
  const color = () => getComputedStyle(document.documentElement).color;
  const room = Math.min(60, innerWidth / 12); // characters along the axis
  const isCrowded = labels.length > 8 || labels.some((label) => label.length * labels.length > room);
  const sideways = ["bar", "waterfall"].includes(kind) && isCrowded;
  if (sideways) frame.style.height = `${6 + labels.length * 1.6}rem`;

  const values = { beginAtZero: true, border: { display: false }, grid: { color: GRID, lineWidth: 0.5 } };
  values.ticks = { color, maxTicksLimit: 6, callback: (value) => tick.format(value) };
  const names = { grid: { display: false }, border: { color: GRID } };
  names.ticks = { color, maxRotation: 0, autoSkip: !sideways, autoSkipPadding: 16 };
  names.title = { display: Boolean(axis), text: axis, color };
  const datasets = series.map(({ name, values: data }, at) => ({
    label: name,
    data,
    borderColor: COLOURS[at % COLOURS.length],
    backgroundColor: COLOURS[at % COLOURS.length],
    ...(kind === "histogram" ? { barPercentage: 0.97, categoryPercentage: 1 } : { maxBarThickness: 56 }),
    ...(kind === "waterfall" && waterfall(data)),
  }));

  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  new Chart(canvas, {
    type: kind === "line" ? "line" : "bar",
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
            label: ({ datasetIndex, dataIndex }) => {
              const { name, values: given } = series[datasetIndex];
              return ` ${name}: ${given[dataIndex] === null ? "–" : figure.format(given[dataIndex])}`;
            },
          },
        },
      },
    },
  });
  return frame;
}
