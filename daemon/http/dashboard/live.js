// Repeats a refresh, gently: never two at once, seldom if it is slow, and not in a hidden tab.

const LEAST_PAUSE_MS = 3000;
const LONGEST_PAUSE_MS = 60_000;
const PAUSE_OVER_WORK = 20;

/**
 * @param {() => Promise<void>} refresh
 * @returns {() => Promise<void>} asks for one without a pause
 */
export function keepLive(refresh) {
  let timer = 0;
  let running = false;
  let again = false;

  async function run() {
    clearTimeout(timer);
    again = running;
    if (running || document.hidden) return;
    running = true;
    const start = performance.now();
    try {
      await refresh();
    } finally {
      running = false;
      const pause = Math.max(LEAST_PAUSE_MS, PAUSE_OVER_WORK * (performance.now() - start));
      timer = setTimeout(run, again ? 0 : Math.min(pause, LONGEST_PAUSE_MS));
    }
  }

  document.addEventListener("visibilitychange", run);
  return run;
}
