// The parts of a model's page that are only words and tables.

import { badge, bars, card, href, make, modelLink, note, notice, row, table } from "./dom.js";
import { command, count, counted, error, judge, number, percent, recentErrors } from "./words.js";

const FEATURES_SHOWN = 10;

/** @param {string} title @param {string} value @param {string} meaning */
const tile = (title, value, meaning) =>
  make("div", "card", make("dt", {}, title), make("dd", {}, value), make("dd", "note", meaning));

/** @param {Status} status */
function tiles(status) {
  const { seen, options, drift, pending } = status;
  const { recent, baseline, habit } = recentErrors(status);
  const measure = options.task === "classify" ? "share of wrong answers" : "typical miss (RMSE)";
  const waiting = pending.waiting > 0 && `${count(pending.waiting)} more await a label`;
  const latest = drift.events.at(-1);
  return [
    tile("Recent error", error(options.task, recent), measure),
    tile("Baseline", error(options.task, baseline), habit),
    tile("Samples", count(seen), waiting || "each predicted, then learnt"),
    tile(
      "Drift events",
      count(drift.count),
      latest ? `latest at sample ${count(latest.seen)}` : "none so far",
    ),
  ];
}

/** @param {Status} status */
function alarm({ alarm }) {
  if (!alarm?.shift) return undefined;
  const when = new Date(alarm.since ?? 0).toLocaleString();
  const how = `${percent(Math.abs(alarm.shift))} ${alarm.shift > 0 ? "above" : "below"}`;
  const words = `Alarm since ${when}: the target lay ${how} its reference.`;
  return make("p", { id: "alarm", class: "warning" }, words);
}

/** @param {Status} status */
export function summary(status) {
  const errors = recentErrors(status);
  const verdict = judge({ seen: status.seen, ...errors }, errors.habit);
  const overflow =
    `Past the limit on features or categories, it left out ${counted(status.overflow, "value")}. ` +
    "Is a column an id or a date?";
  return [
    make(
      "p",
      { id: "verdict", class: "verdict" },
      badge(verdict),
      make("span", {}, verdict.detail),
    ),
    alarm(status),
    status.paused &&
      make("p", { id: "paused", class: "warning" }, "It is paused, and learns nothing."),
    make("dl", "tiles", ...tiles(status)),
    status.overflow > 0 && make("p", "warning", overflow),
  ];
}

/** @param {Record<string, number>} shares */
export function importance(shares) {
  const ranked = Object.entries(shares).sort(([, a], [, b]) => b - a);
  if (!(ranked[0]?.[1] > 0)) return [notice("It relies on no feature yet")];
  const rest = ranked.slice(FEATURES_SHOWN);
  const restShare = rest.reduce((sum, [, share]) => sum + share, 0);
  return [
    note("How much each feature moves the predictions. That need not be a cause."),
    bars(ranked.slice(0, FEATURES_SHOWN), percent),
    rest.length > 0 && note(`${count(rest.length)} more: ${percent(restShare)} in all.`),
  ];
}

/** @param {Status} status */
export function drift({ drift: { count: total, events } }) {
  if (total === 0)
    return card("drift", "Drift", note("No lasting rise in its errors has been noticed."));
  const rows = events.map(({ seen, error_before, error_after }) =>
    row(count(seen), number(error_before), number(error_after)),
  );
  return card(
    "drift",
    "Drift",
    note("Where the errors rose and stayed up: something changed in the data."),
    table(["At sample", "Mean error before", "After"], rows.reverse()),
    total > events.length && note(`These are the latest of ${count(total)}.`),
  );
}

/** @param {unknown} value */
const spellOption = (value) => (Array.isArray(value) ? value.join(",") : String(value));

/** @type {Record<string, Verdict>} */
const CHALLENGES = {
  better: { tone: "good", word: "Better", detail: "The challenger makes smaller errors" },
  worse: { tone: "bad", word: "Worse", detail: "The challenger makes larger errors" },
  open: { tone: "none", word: "Open", detail: "No clear difference so far" },
};

/** @param {string} model @param {Status} status */
export function challenger(model, { challenger, options }) {
  if (!challenger) return undefined;
  const { recent, verdict } = challenger;
  const changes = Object.entries(challenger.options)
    .filter(([name, value]) => name in options && spellOption(options[name]) !== spellOption(value))
    .map(([name, value]) => `${name}=${spellOption(value)}`);
  /** @type {[string, number][]} */
  const errors = [
    ["This model", recent.model ?? 0],
    ["Challenger", recent.challenger ?? 0],
  ];
  return card(
    "challenger",
    "Challenger",
    make("p", "verdict", badge(CHALLENGES[verdict]), make("span", {}, CHALLENGES[verdict].detail)),
    recent.samples > 0 && bars(errors, (value) => error(options.task, value)),
    note(
      `Errors on the same ${counted(recent.samples, "sample")}. `,
      changes.length > 0 && `It has ${changes.join(", ")}.`,
    ),
    verdict !== "open" &&
      make("code", {}, command(verdict === "better" ? "promote" : "dismiss", model)),
  );
}

/** @param {Status} status */
export function options({ options, start_from }) {
  const items = Object.entries(options).map(([name, value]) =>
    make("li", {}, make("span", "note", `${name} `), spellOption(value)),
  );
  const origin = start_from !== undefined && note("Started from ", modelLink(start_from), ".");
  return card("options", "Options", make("ul", "chips", ...items), origin);
}

/** @param {string} name @param {Status} status */
export function template(name, status) {
  const search = name.slice(0, -1);
  const meaning = note(
    "It takes no samples. The first sample for a name that it covers makes a model with these options.",
  );
  const link = make("a", { href: href({ search }) }, "Find its models");
  return make(
    "div",
    "stack",
    make("div", "card", notice("This is a template", meaning, link)),
    options(status),
  );
}

/** @param {string} model */
export const mending = (model) => make("code", {}, command("snapshots", model));
