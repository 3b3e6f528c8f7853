// What the charts share: Chart.js, in the colours of the style sheet.

import { make } from "./dom.js";
import { number } from "./words.js";

const scheme = matchMedia("(prefers-color-scheme: dark)");

/** @param {string} name */
export const colour = (name) =>
  getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

/** @param {string} label @param {string} tint @param {object[]} data @param {object} more */
export function line(label, tint, data, more = {}) {
  const paint = { borderColor: colour(tint), backgroundColor: colour(tint) };
  return { label, data, ...paint, borderWidth: 1.5, pointRadius: data.length > 1 ? 0 : 3, ...more };
}

/**
 * Ticks at round numbers only, with the digits that tell them apart.
 * @param {string} text
 */
export function axis(text, spell = (/** @type {number} */ value) => number(value, 8)) {
  return {
    type: "linear",
    title: { display: true, text, color: colour("faint") },
    grid: { color: colour("rule"), drawBorder: false, tickLength: 0 },
    ticks: {
      callback: (/** @type {number} */ value) => spell(value),
      color: colour("faint"),
      maxTicksLimit: 7,
      maxRotation: 0,
      padding: 6,
      includeBounds: false,
    },
  };
}

/** Draws a dashed upright line at each of `options.at`. */
const markers = {
  id: "markers",
  /** @param {any} chart @param {unknown} _ @param {{at?: number[]}} options */
  beforeDatasetsDraw({ ctx, chartArea, scales }, _, { at = [] }) {
    ctx.save();
    ctx.strokeStyle = colour("bad");
    ctx.setLineDash([4, 4]);
    ctx.beginPath();
    for (const x of at.map((value) => scales.x.getPixelForValue(value))) {
      ctx.moveTo(x, chartArea.top);
      ctx.lineTo(x, chartArea.bottom);
    }
    ctx.stroke();
    ctx.restore();
  },
};

/**
 * @typedef {object} Drawing
 * @property {object[]} datasets one without a label is left out of the legend and the tooltip
 * @property {object} scales
 * @property {(point: any) => string} title of the tooltip
 * @property {(point: any) => string} value in the tooltip
 * @property {number[]} [marks]
 */

/** @param {Drawing} drawing */
function optionsFor({ scales, title, value, marks }) {
  const filter = (/** @type {{text: string}} */ { text }) => text;
  const labels = { filter, color: colour("text"), usePointStyle: true, boxHeight: 7, padding: 12 };
  const callbacks = {
    title: (/** @type {any[]} */ items) => (items.length > 0 ? title(items[0].raw) : ""),
    label: (/** @type {any} */ { dataset, raw }) => ` ${dataset.label}: ${value(raw)}`,
  };
  const tooltip = { callbacks, filter: (/** @type {any} */ { dataset }) => dataset.label };
  return {
    animation: false,
    maintainAspectRatio: false,
    interaction: { mode: "nearest", axis: "x", intersect: false },
    scales,
    plugins: { legend: { position: "bottom", labels }, tooltip, markers: { at: marks } },
  };
}

/** @param {string} description for those who cannot see it */
export function plot(description) {
  const canvas = make("canvas", { role: "img", "aria-label": description });
  const element = make("div", { class: "plot", hidden: "" }, canvas);
  /** @type {any} */
  let chart;
  /** @type {(() => Drawing) | undefined} */
  let compose;

  function redraw() {
    element.hidden = !compose;
    if (!compose || !element.isConnected) return;
    const drawing = compose();
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    chart ??= new Chart(canvas, { type: "line", options: optionsFor(drawing), plugins: [markers] });
    chart.options = optionsFor(drawing);
    // The same objects keep what the user has hidden through the legend.
    chart.data.datasets = drawing.datasets.map((/** @type {any} */ dataset) =>
      Object.assign(
        chart.data.datasets.find((/** @type {any} */ old) => old.label === dataset.label) ?? {},
        dataset,
      ),
    );
    chart.update();
  }

  scheme.addEventListener("change", redraw);
  return {
    element,
    /** @param {(() => Drawing) | undefined} next run again when the colours change; none hides it */
    draw(next) {
      compose = next;
      redraw();
    },
    close() {
      scheme.removeEventListener("change", redraw);
      chart?.destroy();
    },
  };
}
