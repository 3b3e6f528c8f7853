// A form to try a prediction. It teaches the model nothing.

import { asRefusal, call } from "./api.js";
import { bars, card, fill, make, note, notice } from "./dom.js";
import { numberWithin, percent, sentence } from "./words.js";

const CLASSES_SHOWN = 6;

/** @param {number} mean */
const rounded = (mean) => (Math.abs(mean) >= 1000 ? Math.round(mean) : Number(mean.toPrecision(4)));

/**
 * A category may be typed as well as picked, since only some are listed.
 * @param {Feature} feature
 * @param {string} id
 */
function field({ name, mean, categories, date }, id) {
  const type = date ? "datetime-local" : "number";
  const input = make("input", categories ? { list: id } : { type, step: "any" });
  const choices = categories && make("datalist", { id });
  input.placeholder = "missing";
  input.value = categories?.[0] ?? (mean === undefined ? "" : String(rounded(mean)));
  return {
    input,
    choices,
    label: make("label", {}, make("bdi", { title: name }, name), input, choices),
  };
}

/** @param {Prediction} prediction @param {Options} options */
function answer({ y, interval, probabilities = {} }, { coverage = 0 }) {
  if (y === null) return [note("It knows no class yet.")];
  if (!interval) {
    const likeliest = Object.entries(probabilities).sort(([, a], [, b]) => b - a);
    return [make("strong", {}, String(y)), bars(likeliest.slice(0, CLASSES_SHOWN), percent, 1)];
  }
  const [value, low, high] = [Number(y), ...interval].map((v) =>
    numberWithin(v, interval[1] - interval[0]),
  );
  return [
    make("strong", {}, value),
    note(`Between ${low} and ${high}, ${percent(coverage)} of the time.`),
  ];
}

/** @param {string} model @param {object} x @param {Options} options */
async function predict(model, x, options) {
  try {
    const prediction = await call("predict", { model, x });
    const doubt = "This row is unlike those it has learnt, so trust the answer less.";
    return [...answer(prediction, options), prediction.novelty > 1 && make("p", "warning", doubt)];
  } catch (error) {
    return [make("p", "warning", sentence(asRefusal(error).message))];
  }
}

/** @param {string} model */
export function formPanel(model) {
  const [words, grid, output] = [make("div"), make("div", "fields"), make("output")];
  const form = make("form", { hidden: "" }, grid, make("button", {}, "Predict"), output);
  /** @type {Map<string, ReturnType<typeof field>>} */
  const fields = new Map();
  let made = 0;
  /** @type {Options} */
  let options;

  /**
   * What the user has typed stays.
   * @param {Feature[]} features
   */
  function arrange(features) {
    for (const [name, { label, choices }] of fields) {
      if (features.some((f) => f.name === name && !f.categories === !choices)) continue;
      label.remove();
      fields.delete(name);
    }
    for (const feature of features) {
      const entry = fields.get(feature.name) ?? field(feature, `categories-${made++}`);
      fields.set(feature.name, entry);
      if (!entry.label.parentNode) grid.append(entry.label);
      if (entry.choices)
        fill(
          entry.choices,
          ...(feature.categories ?? []).map((value) => make("option", { value })),
        );
    }
  }

  /** @param {Status} status @param {Trace} trace */
  function show(status, { features, more_features }) {
    options = status.options;
    arrange(features);
    form.hidden = features.length === 0;
    const advice = note(
      "Change any value, or leave it empty. The model learns nothing from this.",
      more_features && " It has more features than are shown.",
    );
    fill(words, form.hidden ? notice("It knows no features yet") : advice);
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const given = [...fields].filter(([, { input }]) => input.value !== "");
    const x = given.map(([name, { input }]) => [
      name,
      input.type === "number" ? input.valueAsNumber : input.value,
    ]);
    fill(output, ...(await predict(model, Object.fromEntries(x), options)));
  });
  return { element: card("try", "Try a prediction", words, form), show };
}
