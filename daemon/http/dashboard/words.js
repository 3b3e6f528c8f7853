// Numbers, times and verdicts, as people say them.

/** As in `list`, which puts models with fewer samples last. */
const FEWEST_TO_JUDGE = 100;
const NEGLIGIBLE = 0.02;

const LANGUAGE = "en";

/** @param {number} value */
export const count = (value) => value.toLocaleString(LANGUAGE);

/** @param {number} value @param {string} noun */
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {number} value */
export const brief = (value) =>
  value.toLocaleString(LANGUAGE, { notation: "compact", maximumSignificantDigits: 4 });

/** @param {number} value */
export function number(value, digits = 3) {
  const size = Math.abs(value);
  if (size >= 1e12 || (size > 0 && size < 1e-4)) return value.toExponential(digits - 1);
  if (size >= 10 ** digits) return count(Math.round(value));
  return value.toLocaleString(LANGUAGE, { maximumSignificantDigits: digits });
}

/**
 * With enough digits to show a difference of `span`.
 * @param {number} value
 * @param {number} span
 */
export function numberWithin(value, span) {
  const digits = Math.ceil(Math.log10(Math.abs(value / span))) + 2;
  return number(value, Number.isFinite(digits) ? Math.min(Math.max(digits, 3), 15) : 6);
}

/** @param {number} share */
export const percent = (share) =>
  share.toLocaleString(LANGUAGE, { style: "percent", maximumFractionDigits: 1 });

/**
 * An RMSE or an error rate.
 * @param {Task} task
 * @param {number | null} value
 */
export function error(task, value) {
  if (value === null) return "–";
  return task === "classify" ? percent(value) : number(value);
}

/** @param {number} time */
export const date = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {number} time */
export function ago(time) {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 120) return `${counted(minutes, "minute")} ago`;
  const hours = Math.floor(minutes / 60);
  return `${hours < 48 ? counted(hours, "hour") : counted(Math.floor(hours / 24), "day")} ago`;
}

/**
 * The daemon's messages come without a capital or a full stop.
 * @param {string} message
 */
export const sentence = (message) => `${message.charAt(0).toUpperCase()}${message.slice(1)}.`;

/**
 * Safe to paste into a shell.
 * @param {string} verb
 * @param {string} model
 */
export function command(verb, model) {
  const word = /^[\w./-]+$/.test(model) ? model : `'${model.replaceAll("'", "'\\''")}'`;
  return `learnctl ${verb} ${model.startsWith("-") ? "-- " : ""}${word}`;
}

/** @param {string} name */
export const isTemplate = (name) => name.endsWith("*");

/**
 * What the baselines do.
 * @param {Task} task
 */
export const habits = (task) => ({
  usual: `always saying the ${task === "classify" ? "commonest class" : "mean"}`,
  last_value: "repeating the last value",
});

/**
 * @param {{seen: number, recent: number | null, baseline: number | null}} standing
 * @param {string} rival what the better baseline does
 * @returns {Verdict}
 */
export function judge({ seen, recent, baseline }, rival) {
  if (recent === null || baseline === null)
    return { tone: "none", word: "New", detail: "Nothing learnt yet" };
  if (seen < FEWEST_TO_JUDGE)
    return { tone: "none", word: "Learning", detail: "Too few samples to judge" };
  const ratio = recent / baseline;
  if (ratio < 1 - NEGLIGIBLE) {
    const detail = `${Math.floor(100 * (1 - ratio))}% less error than ${rival}`;
    return { tone: "good", word: "Better", detail };
  }
  if (recent <= baseline * (1 + NEGLIGIBLE))
    return { tone: "fair", word: "No better", detail: `About as good as ${rival}` };
  const excess = ratio < 2 ? `${Math.round(100 * (ratio - 1))}%` : "Far";
  return { tone: "bad", word: "Worse", detail: `${excess} more error than ${rival}` };
}

/**
 * A model's recent error, those of the baselines, and which of them is better.
 * @param {Status} status
 */
export function recentErrors({
  recent,
  recent_baselines: { mean, majority, last_value },
  options,
}) {
  const [own, usual, last] = [recent, mean ?? majority, last_value].map(
    (score) => score?.rmse ?? score?.error_rate ?? null,
  );
  const repeats = usual !== null && last !== null && last < usual;
  const habit = habits(options.task)[repeats ? "last_value" : "usual"];
  return { recent: own, baseline: repeats ? last : usual, habit, repeats };
}
