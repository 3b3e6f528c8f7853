// Shows the view that the address names, keeps it fresh, and deals with what any call may meet.

import { asRefusal, token } from "./api.js";
import { fill } from "./dom.js";
import { listView } from "./list.js";
import { keepLive } from "./live.js";
import { modelView } from "./model.js";
import { signInView } from "./sign-in.js";
import { sentence } from "./words.js";

const [stage, pulse, trouble, signOut] = ["view", "pulse", "trouble", "sign-out"].map(
  (id) => /** @type {HTMLElement} */ (document.getElementById(id)),
);

/** @type {View | undefined} */
let view;

/** @param {"" | "Live" | "Retrying"} state */
function report(state, message = "") {
  fill(pulse, state);
  pulse.className = state === "Live" ? "good" : "bad";
  fill(trouble, message);
  trouble.hidden = !message;
}

/** @param {View} next */
function show(next) {
  view?.close?.();
  view = next;
  document.title = `${view.title} · learnd`;
  stage.replaceChildren(view.element);
  view.focus?.focus();
  signOut.hidden = !token.get();
  scrollTo(0, 0);
}

function askForToken() {
  const refused = Boolean(token.get());
  token.forget();
  show(signInView(refused, route));
  report("");
}

const refreshNow = keepLive(async () => {
  const refreshed = view;
  if (!refreshed?.refresh) return;
  const refusal = await refreshed.refresh().catch(asRefusal);
  if (refreshed !== view) return;
  if (!refusal) report("Live");
  else if (refusal.code === "unauthenticated") askForToken();
  else report("Retrying", `${sentence(refusal.message)} What is shown may be out of date.`);
});

function route() {
  const address = new URLSearchParams(location.hash.slice(1));
  const model = address.get("model");
  if (model !== null) show(modelView(model));
  else if (view?.move) view.move(address);
  else show(listView(address, route));
  refreshNow();
}

signOut.addEventListener("click", () => {
  token.forget();
  askForToken();
});
addEventListener("hashchange", route);
route();
