// A model's error over time, beside the baselines'.

import { card, fill, make, note, notice } from "./dom.js";
import { axis, line, plot } from "./plot.js";
import { brief, count, date, error } from "./words.js";

const CONTESTANTS = /** @type {const} */ (["model", "usual", "last_value"]);

/** Fewer samples than this make a point that is mostly noise. */
const STEADY_SAMPLES = 50;
const FEWEST_POINTS = 20;
const HEADROOM = 5;

/** @param {number[]} values */
const upperQuartile = (values) =>
  [...values].sort((a, b) => a - b)[Math.floor(0.75 * values.length)] ?? 0;

/** @param {Task} task @param {Stretch} a @param {Stretch} b */
function join(task, a, b) {
  const power = task === "regress" ? 2 : 1;
  const both = { ...b, samples: a.samples + b.samples };
  for (const key of CONTESTANTS) {
    const sum = a.samples * a[key] ** power + b.samples * b[key] ** power;
    both[key] = (sum / both.samples) ** (1 / power);
  }
  return both;
}

/** @param {Task} task @param {Trace} trace */
function steadied(task, { errors, seen, start }) {
  const least = Math.min(STEADY_SAMPLES, (seen - start) / FEWEST_POINTS);
  /** @type {Stretch[]} */
  const joined = [];
  for (const stretch of errors) {
    const last = joined.at(-1);
    const stub = last && stretch === errors.at(-1) && stretch.samples < last.samples / 2;
    if (last && (last.samples < least || stub))
      joined[joined.length - 1] = join(task, last, stretch);
    else joined.push(stretch);
  }
  return joined;
}

/**
 * A cold start, a wild label or a hopeless baseline may run off the top, so the rest can be read.
 * @param {Stretch[]} stretches
 * @param {Standing[]} earlier
 */
function ceiling(stretches, earlier) {
  const contest = stretches.map((s) => Math.max(s.model, Math.min(s.usual, s.last_value)));
  const past = earlier.map((s) => Math.max(s.recent ?? 0, s.baseline ?? 0));
  const limit = HEADROOM * Math.max(upperQuartile(contest), upperQuartile(past));
  const highest = Math.max(...past, ...stretches.flatMap((s) => CONTESTANTS.map((key) => s[key])));
  return limit > 0 && highest > limit ? limit : undefined;
}

/** @param {Task} task @param {Stretch[]} stretches */
function tracedLines(task, stretches) {
  const points = (/** @type {typeof CONTESTANTS[number]} */ key) =>
    stretches.map((s) => ({
      x: s.seen - (s.samples - 1) / 2,
      y: s[key],
      seen: s.seen,
      time: s.time,
    }));
  if (stretches.length === 0) return [];
  return [
    line("Model", "accent", points("model"), { borderWidth: 2.5 }),
    line(task === "classify" ? "Commonest class" : "Mean", "usual", points("usual")),
    line("Last value", "last", points("last_value")),
  ];
}

/** @param {Standing[]} earlier */
function earlierLines(earlier) {
  const points = (/** @type {"recent" | "baseline"} */ key) =>
    earlier.map((s) => ({ x: s.seen, y: s[key], seen: s.seen, time: s.time }));
  const dotted = { borderDash: [2, 4], pointRadius: 3, pointStyle: "rectRot" };
  if (earlier.length === 0) return [];
  return [
    line("Model, at snapshots", "accent", points("recent"), dotted),
    line("Baseline, at snapshots", "usual", points("baseline"), dotted),
  ];
}

/** @param {Status} status @param {Trace} trace @returns {import("./plot.js").Drawing} */
function compose({ options: { task }, drift }, trace) {
  const stretches = steadied(task, trace);
  const min = trace.earlier.length > 0 || trace.start <= 1 ? 0 : trace.start;
  const spell = (/** @type {number} */ value) => error(task, value);
  const max = ceiling(stretches, trace.earlier);
  return {
    datasets: [...tracedLines(task, stretches), ...earlierLines(trace.earlier)],
    scales: {
      x: { ...axis("Samples learnt", min > 0 ? count : brief), min, max: trace.seen },
      y: { ...axis(task === "classify" ? "Wrong answers" : "Typical miss", spell), min: 0, max },
    },
    marks: drift.events.map(({ seen }) => seen).filter((seen) => seen >= min),
    title: ({ seen, time }) => `Up to sample ${count(seen)} · ${date(time)}`,
    value: ({ y }) => spell(y),
  };
}

/** @param {Trace} trace */
export function nothingYet({ seen, start }) {
  const reason =
    start > 1
      ? `Nothing was recorded of its first ${count(start)} samples. Recording is on now, so this fills as it learns.`
      : `This fills as the model learns${seen > 0 ? " more" : ""}.`;
  return notice("Nothing to show yet", note(reason));
}

/** @param {Status} status @param {Trace} trace */
function caption({ drift, options }, trace) {
  const { start, earlier } = trace;
  return note(
    "Lower is better. A useful model stays under both baselines.",
    drift.count > 0 && " Red dashes mark drift.",
    ceiling(steadied(options.task, trace), earlier) !== undefined &&
      " Some errors run off the top.",
    start > 1 && ` The detailed record starts after sample ${count(start)}.`,
  );
}

export function errorsPanel() {
  const [words, chart] = [make("div"), plot("The errors of the model and the baselines over time")];
  return {
    element: card("errors", "Error over time", words, chart.element),
    close: chart.close,
    /** @param {Status} status @param {Trace} trace */
    show(status, trace) {
      const any = trace.errors.length > 0 || trace.earlier.some(({ recent }) => recent !== null);
      fill(words, any ? caption(status, trace) : nothingYet(trace));
      chart.draw(any ? () => compose(status, trace) : undefined);
    },
  };
}
