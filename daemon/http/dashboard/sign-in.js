import { token } from "./api.js";
import { make, note } from "./dom.js";

/**
 * @param {boolean} refused whether a token has just been tried
 * @param {() => void} proceed
 * @returns {View}
 */
export function signInView(refused, proceed) {
  // A header can hold no other characters.
  const secret = make("input", {
    type: "password",
    autocomplete: "off",
    required: "",
    pattern: "\\s*[!-~]+\\s*",
  });
  const element = make(
    "form",
    { id: "sign-in", class: "card" },
    make("h1", {}, "Sign in"),
    note("This daemon needs a token. One with the right to predict is enough."),
    refused && make("p", { class: "warning", role: "alert" }, "That token was not accepted."),
    make("label", {}, "Token", secret),
    make("button", {}, "Sign in"),
    note("It is kept in this tab only, until you close it."),
  );
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    token.set(secret.value.trim());
    proceed();
  });
  return { title: "Sign in", element, focus: secret };
}
