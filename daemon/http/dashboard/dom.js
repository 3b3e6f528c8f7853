// Building the page. Strings only ever become text nodes, so users' names cannot become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes a string is the class
 * @param {Content[]} content
 */
export function make(tag, attributes = {}, ...content) {
  const element = document.createElement(tag);
  const given = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(given)) element.setAttribute(name, value);
  for (const part of content) if (part) element.append(part);
  return element;
}

/** @param {Node} shown @param {Node} wanted */
function mendChildren(shown, wanted) {
  const parts = [...wanted.childNodes];
  while (shown.childNodes.length > parts.length) shown.lastChild?.remove();
  parts.forEach((part, i) => {
    const old = shown.childNodes[i];
    if (!old) shown.appendChild(part);
    else if (old.cloneNode().isEqualNode(part.cloneNode())) mendChildren(old, part);
    else old.replaceWith(part);
  });
}

/**
 * Changes only what differs, so that a refresh disturbs neither focus nor a selection.
 * @param {HTMLElement} element
 * @param {Content[]} content which has no listeners
 */
export function fill(element, ...content) {
  mendChildren(element, make("div", {}, ...content));
}

/** @param {string} id @param {string} title @param {Content[]} content */
export function card(id, title, ...content) {
  return make("section", { id, class: "card" }, make("h2", {}, title), ...content);
}

/**
 * In place of something that is not there.
 * @param {string} title
 * @param {Content[]} content
 */
export function notice(title, ...content) {
  return make("div", "notice", make("strong", {}, title), ...content);
}

/** @param {Content[]} content */
export const note = (...content) => make("p", "note", ...content);

/** @param {Verdict} verdict */
export const badge = ({ tone, word }) => make("span", `badge ${tone}`, word);

/** @param {string[]} headings @param {HTMLElement[]} rows */
export function table(headings, rows) {
  const head = make("tr", {}, ...headings.map((text) => make("th", { scope: "col" }, text)));
  return make("table", {}, make("thead", {}, head), make("tbody", {}, ...rows));
}

/** @param {Content[]} cells */
export const row = (...cells) => make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));

/**
 * @param {[string, number][]} entries
 * @param {(value: number) => string} spell
 * @param {number} full the value that fills a bar
 */
export function bars(entries, spell, full = Math.max(...entries.map(([, value]) => value))) {
  const items = entries.map(([name, value]) => {
    const bar = make("span");
    bar.style.width = `${full > 0 ? (100 * value) / full : 0}%`;
    const label = make("bdi", { title: name }, name);
    return make("li", {}, label, make("span", "bar", bar), make("span", "value", spell(value)));
  });
  return make("ul", "bars", ...items);
}

/** @param {Record<string, string>} address */
export const href = (address) => `#${new URLSearchParams(address)}`;

/** @param {string} model */
export const modelLink = (model) => make("a", { href: href({ model }) }, make("bdi", {}, model));
