// The models, a page at a time. The daemon searches and sorts, so any number of them will do.

import { call } from "./api.js";
import { badge, fill, href, make, modelLink, note, notice, row, table } from "./dom.js";
import { ago, count, error, isTemplate, judge } from "./words.js";

const PAGE = 25;
const TYPING_MS = 250;
const HEADINGS = [
  "Model",
  "How it does lately",
  "Error",
  "Baseline",
  "Samples",
  "Drifts",
  "Changed",
];

/** @typedef {{search: string, order: string, page: number}} Query */

/** @param {URLSearchParams} address @returns {Query} */
function readQuery(address) {
  const page = Number(address.get("page"));
  return {
    search: address.get("search") ?? "",
    order: address.get("order") === "name" ? "name" : "worst",
    page: Number.isInteger(page) && page > 0 && page < 1e9 ? page : 1,
  };
}

/** @param {Query} query */
function queryHref({ search, order, page }) {
  return href({
    ...(search && { search }),
    ...(order === "name" && { order }),
    ...(page > 1 && { page: String(page) }),
  });
}

/** @param {Summary} model @returns {Verdict} */
function verdictOf(model) {
  if ("damaged" in model)
    return { tone: "bad", word: "Damaged", detail: "What is stored for it cannot be read" };
  if (isTemplate(model.name))
    return { tone: "none", word: "Template", detail: "Makes a model for each new name" };
  return judge(model, "the baseline");
}

/** @param {Summary} model */
function figuresOf(model) {
  if ("damaged" in model || isTemplate(model.name)) return HEADINGS.slice(2).map(() => "");
  const { task, recent, baseline, seen, drifts, time } = model;
  return [error(task, recent), error(task, baseline), count(seen), count(drifts), ago(time)];
}

/** @param {Summary} model */
function modelRow(model) {
  const verdict = verdictOf(model);
  const standing = make("span", "verdict", badge(verdict), make("span", {}, verdict.detail));
  return row(modelLink(model.name), standing, ...figuresOf(model));
}

/** @param {Query} query @param {number} total */
function pager(query, total) {
  const last = Math.ceil(total / PAGE);
  const turn = (/** @type {string} */ text, /** @type {number} */ page) =>
    page === query.page || page < 1 || page > last
      ? make("span", "button off", text)
      : make("a", { class: "button", href: queryHref({ ...query, page }) }, text);
  return make(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    make("span", "note", `Page ${count(query.page)} of ${count(last)}`),
    turn("First", 1),
    turn("Previous", query.page - 1),
    turn("Next", query.page + 1),
    turn("Last", last),
  );
}

/** @param {Query} query @param {number} total */
function emptiness(query, total) {
  const first = make("a", { href: queryHref({ ...query, page: 1 }) }, "Go to the first page");
  if (total > 0) return notice("There is no such page", first);
  if (query.search) return notice("No model's name contains that", note("Capitals count."));
  const example = make("code", {}, "learnctl learn pump readings.csv --target power");
  return notice("There are no models yet", note("Teach one, and it will appear here."), example);
}

/** @param {Query} query @param {Replies["list"]} reply */
function results(query, { models, total }) {
  if (models.length === 0) return [make("div", "card", emptiness(query, total))];
  return [
    make("div", { id: "models", class: "card" }, table(HEADINGS, models.map(modelRow))),
    total > PAGE && pager(query, total),
    note(
      "The baseline is the better of two guesses that need no model: always saying the mean or " +
        "the commonest class, and repeating the last value. A model is useful if it beats that.",
    ),
  ];
}

/**
 * @param {URLSearchParams} address
 * @param {() => void} route to be called when this has changed the address
 * @returns {View}
 */
export function listView(address, route) {
  const search = make("input", {
    type: "search",
    placeholder: "Search names",
    "aria-label": "Search names",
  });
  const order = make("select", { "aria-label": "Order" });
  order.append(new Option("Worst first", "worst"), new Option("By name", "name"));
  const tally = make("span", { id: "total", class: "note" });
  const body = make("div");
  const heading = make("div", "heading", make("h1", {}, "Models"), tally, search, order);
  let query = readQuery(address);
  let typing = 0;

  function submit() {
    history.replaceState(
      null,
      "",
      queryHref({ search: search.value, order: order.value, page: 1 }),
    );
    route();
  }

  /** @param {URLSearchParams} next */
  function move(next) {
    query = readQuery(next);
    if (search.value !== query.search) search.value = query.search;
    order.value = query.order;
    scrollTo(0, 0);
  }

  async function refresh() {
    const asked = query;
    const selection = { contains: asked.search, order: asked.order };
    const reply = await call("list", {
      ...selection,
      offset: (asked.page - 1) * PAGE,
      limit: PAGE,
    });
    if (asked !== query) return;
    fill(tally, asked.search ? `${count(reply.total)} found` : `${count(reply.total)} in all`);
    fill(body, ...results(asked, reply));
  }

  order.addEventListener("change", submit);
  search.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(submit, TYPING_MS);
  });
  move(address);
  const element = make("div", {}, heading, body);
  return { title: "Models", element, refresh, move, close: () => clearTimeout(typing) };
}
