// Calls to the daemon. The token lasts as long as the tab, and is never part of an address.

const TOKEN = "learnd-token";
const PATIENCE_MS = 30_000;

export class Refusal extends Error {
  /** @param {{code: string, message: string}} error */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  set: (/** @type {string} */ secret) => sessionStorage.setItem(TOKEN, secret),
  forget: () => sessionStorage.removeItem(TOKEN),
};

/**
 * @template {keyof Replies} Method
 * @param {Method} method
 * @param {object} params
 * @returns {Promise<Replies[Method]>}
 */
export async function call(method, params) {
  const headers = new Headers({ "Content-Type": "application/json" });
  if (token.get()) headers.set("Authorization", `Bearer ${token.get()}`);
  const request = { method: "POST", headers, body: JSON.stringify(params) };
  let response, reply;
  try {
    // @ts-ignore: TypeScript 4.8 does not know of this method
    const signal = AbortSignal.timeout(PATIENCE_MS);
    response = await fetch(`v1/${method}`, { ...request, signal });
    reply = await response.json();
  } catch {
    throw new Refusal({ code: "unreachable", message: "learnd does not answer" });
  }
  if (!response.ok) throw new Refusal(reply);
  return reply;
}

/**
 * Anything but a refusal is a fault of this page, and is thrown on.
 * @param {unknown} error
 */
export function asRefusal(error) {
  if (error instanceof Refusal) return error;
  throw error;
}
