// The latest predictions against the labels that followed.

import { card, fill, make, note, table } from "./dom.js";
import { nothingYet } from "./errors.js";
import { axis, line, plot } from "./plot.js";
import { count, counted, numberWithin, percent, recentErrors } from "./words.js";

const CLASSES_SHOWN = 6;

/** @param {NumberOutcome} outcome */
const held = ({ label, interval: [low, high] }) => low <= label && label <= high;

/** @param {{seen: number}[]} outcomes */
function extent(outcomes) {
  const span = outcomes[outcomes.length - 1].seen - outcomes[0].seen + 1;
  if (span === outcomes.length) return `the last ${counted(span, "prediction")}`;
  return `${count(outcomes.length)} of the last ${count(span)} predictions`;
}

/** @param {any} point */
function spellPoint({ y, outcome: { interval }, band }) {
  const spell = (/** @type {number} */ value) => numberWithin(value, interval[1] - interval[0]);
  return band ? interval.map(spell).join(" to ") : spell(y);
}

/** @param {NumberOutcome[]} outcomes @param {boolean} inOrder @returns {import("./plot.js").Drawing} */
function compose(outcomes, inOrder) {
  const place = (/** @type {NumberOutcome} */ { seen, y }) => (inOrder ? seen : y);
  const sorted = [...outcomes].sort((a, b) => place(a) - place(b));
  /** @param {(outcome: NumberOutcome) => number} height */
  const points = (height, band = false) =>
    sorted.map((outcome) => ({ x: place(outcome), y: height(outcome), outcome, band }));
  const actual = points(({ label }) => label);
  const dots = { showLine: false, pointRadius: 2, clip: 4 };
  const range = { min: actual[0].x, max: actual[actual.length - 1].x };
  return {
    datasets: [
      line(
        "Actual",
        "text",
        actual.filter(({ outcome }) => held(outcome)),
        dots,
      ),
      line(
        "Actual, outside",
        "bad",
        actual.filter(({ outcome }) => !held(outcome)),
        dots,
      ),
      line(
        "Predicted",
        "accent",
        points(({ y }) => y),
        { borderWidth: 2 },
      ),
      line(
        "Interval",
        "band",
        points(({ interval }) => interval[1], true),
        { borderWidth: 0, fill: "+1" },
      ),
      line(
        "",
        "band",
        points(({ interval }) => interval[0]),
        { borderWidth: 0 },
      ),
    ],
    scales: {
      x: { ...axis(inOrder ? "Sample" : "Predicted"), ...(range.min < range.max && range) },
      y: axis("Value"),
    },
    title: ({ outcome }) => `Sample ${count(outcome.seen)}`,
    value: spellPoint,
  };
}

/** @param {NumberOutcome[]} outcomes @param {Options} options */
function coverage(outcomes, { coverage = 0 }) {
  const share = percent(outcomes.filter(held).length / outcomes.length);
  return note(
    `For ${extent(outcomes)}, the interval held ${share} of actual values; it aims at ${percent(coverage)}. `,
  );
}

/**
 * The commonest first.
 * @param {ClassOutcome[]} outcomes
 */
function classesOf(outcomes) {
  /** @type {Map<Label, number>} */
  const counts = new Map();
  for (const name of outcomes.flatMap(({ y, label }) => (y === null ? [label] : [y, label])))
    counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a).map(([name]) => name);
}

/** @param {ClassOutcome[]} outcomes */
function confusion(outcomes) {
  const classes = classesOf(outcomes);
  const shown = classes.slice(0, CLASSES_SHOWN).sort();
  const rows = shown.map((actual) => {
    const cells = shown.map((said) => {
      const times = outcomes.filter(({ y, label }) => label === actual && y === said).length;
      return make("td", times === 0 ? "none" : said === actual ? "good" : "bad", count(times));
    });
    return make("tr", {}, make("th", { scope: "row" }, `Was ${actual}`), ...cells);
  });
  return [
    make("div", "confusion", table(["", ...shown.map((name) => `Said ${name}`)], rows)),
    classes.length > shown.length && note(`These are the commonest of ${classes.length} classes.`),
  ];
}

/** @param {ClassOutcome[]} outcomes */
function classResults(outcomes) {
  const right = outcomes.filter(({ y, label }) => y === label).length;
  const marks = outcomes.map(({ seen, y, label }) => {
    const title = `Sample ${count(seen)}: said ${y}, was ${label}`;
    return make("span", { class: y === label ? "good" : "bad", title });
  });
  return [
    note(
      `For ${extent(outcomes)}, ${percent(right / outcomes.length)} were right. Red ones were wrong; the latest is last.`,
    ),
    make("div", { class: "marks", "aria-hidden": "true" }, ...marks),
    ...confusion(outcomes),
  ];
}

export function outcomesPanel() {
  const [words, chart] = [make("div"), plot("Predicted and actual values, with the interval")];
  const order = make("select", { "aria-label": "Arrange predictions", hidden: "" });
  order.append(new Option("In order", "time"), new Option("By size", "size"));
  /** @type {NumberOutcome[]} */
  let numbers = [];
  let chosen = false;

  function draw() {
    order.hidden = numbers.length === 0;
    chart.draw(order.hidden ? undefined : () => compose(numbers, order.value === "time"));
  }

  /** @param {Status} status @param {Trace} trace */
  function show(status, trace) {
    const regress = status.options.task === "regress";
    numbers = regress ? /** @type {NumberOutcome[]} */ (trace.predictions) : [];
    if (trace.predictions.length === 0) fill(words, nothingYet(trace));
    else if (regress) fill(words, coverage(numbers, status.options));
    else fill(words, ...classResults(trace.predictions));
    // Labels that do not follow from one another make a scribble when drawn in order.
    if (!chosen) order.value = recentErrors(status).repeats ? "time" : "size";
    chosen ||= status.seen >= 100;
    draw();
  }

  order.addEventListener("change", () => {
    chosen = true;
    draw();
  });
  const element = card("outcomes", "Predicted against actual", order, words, chart.element);
  return { element, show, close: chart.close };
}
