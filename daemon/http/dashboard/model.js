// One model's page. It polls `status`, which is cheap, and asks for the rest only after a change.

import { asRefusal, call } from "./api.js";
import { card, fill, make, note, notice } from "./dom.js";
import { errorsPanel } from "./errors.js";
import * as facts from "./facts.js";
import { formPanel } from "./form.js";
import { outcomesPanel } from "./outcomes.js";
import { isTemplate, sentence } from "./words.js";

/** Working out importance takes the daemon far longer than the rest. */
const IMPORTANCE_PAUSE_MS = 30_000;

/** Refusals that are about this model, and so take the place of its page. */
const ABSENCES = new Map([
  ["no_such_model", "This model does not exist"],
  ["damaged_model", "This model is damaged"],
  ["forbidden", "Your token does not reach this model"],
]);

/** @param {string} model */
function importancePanel(model) {
  const body = make("div");
  let explained = { seen: -1, time: -Infinity };
  return {
    element: card("importance", "What it relies on", body),
    async refresh(/** @type {Status} */ { seen }) {
      const young = seen < explained.seen || seen > 2 * explained.seen;
      const due = young || performance.now() - explained.time >= IMPORTANCE_PAUSE_MS;
      if (seen === explained.seen || !due) return;
      fill(body, ...facts.importance((await call("explain", { model })).importance));
      explained = { seen, time: performance.now() };
    },
  };
}

/** @param {string} model */
function panelsOf(model) {
  const [summary, challenger, drift, options] = [
    make("div"),
    make("div"),
    make("div"),
    make("div"),
  ];
  const [errors, outcomes, form] = [errorsPanel(), outcomesPanel(), formPanel(model)];
  const importance = importancePanel(model);
  const left = make("div", "stack", importance.element, drift, challenger);
  const right = make("div", "stack", form.element, options);
  const grid = make("div", "grid", errors.element, outcomes.element, left, right);
  let shown = "";
  return {
    element: make("div", {}, summary, grid),
    close: () => [errors, outcomes].forEach((panel) => panel.close()),
    async refresh(/** @type {Status} */ status) {
      if (JSON.stringify(status) !== shown) {
        const trace = await call("trace", { model });
        fill(summary, ...facts.summary(status));
        fill(challenger, facts.challenger(model, status));
        fill(drift, facts.drift(status));
        fill(options, facts.options(status));
        for (const panel of [errors, outcomes, form]) panel.show(status, trace);
        shown = JSON.stringify(status);
      }
      await importance.refresh(status);
    },
  };
}

/** @param {string} model @returns {View} */
export function modelView(model) {
  const [plain, panels] = [make("div"), panelsOf(model)];
  const back = make("a", { class: "back", href: "#" }, "‹ All models");
  const title = make("h1", {}, make("bdi", {}, model));

  /** @param {Content[]} content */
  function showPlain(...content) {
    fill(plain, ...content);
    panels.element.hidden = content.length > 0;
  }

  /** @param {unknown} error */
  function explainAbsence(error) {
    const { code, message } = asRefusal(error);
    const absence = ABSENCES.get(code);
    if (!absence) throw error;
    const advice = code === "damaged_model" && facts.mending(model);
    showPlain(make("div", "card", notice(absence, note(sentence(message)), advice)));
  }

  async function load() {
    const status = await call("status", { model });
    if (isTemplate(model)) return showPlain(facts.template(model, status));
    showPlain();
    return panels.refresh(status);
  }

  panels.element.hidden = true;
  const element = make("div", {}, back, title, plain, panels.element);
  return {
    title: model,
    element,
    refresh: () => load().catch(explainAbsence),
    close: panels.close,
  };
}
