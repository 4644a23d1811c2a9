// Holds back every action while what is on the screen is not yet what the user has seen.

// Longer than the gap in a double press, and shorter than it takes to read a task.
const SETTLE_MILLISECONDS = 350;

const holds = new Map(); // from the function that ends each, to whether it only lets the eye catch up
let whenOpened = [];

export const isOpen = () => holds.size === 0;

// While this holds, the subject on the screen is about to be replaced.
export const isWorking = () => [...holds.values()].includes(false);

export const actions = () => [...document.querySelectorAll("main [data-needs]")];

// Not `disabled`, which would throw the focus away.
export function markActions() {
  document.querySelector("main").ariaBusy = String(!isOpen());
  for (const button of actions()) button.ariaDisabled = isOpen() ? null : "true";
}

export function hold(isSettling = false) {
  function release() {
    if (!holds.delete(release)) return;
    while (isOpen() && whenOpened.length) whenOpened.shift()();
    markActions();
  }
  holds.set(release, isSettling);
  markActions();
  return release;
}

export function settle() {
  setTimeout(hold(true), SETTLE_MILLISECONDS);
}

// For an action that does not depend on having seen the screen. Leaving the screen drops it.
export function whenOpen(work) {
  if (isOpen()) work();
  else whenOpened.push(work);
}

export function releaseAll() {
  holds.clear();
  whenOpened = [];
  markActions();
}

// The second click of a double click, or a key that is held down, is no decision.
export const isEcho = (event) => event.repeat || event.detail > 1;

export const isPlainKey = (event) =>
  !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing);

addEventListener("keydown", (event) => {
  const presses = event.key === "Enter" && !event.target.matches("textarea");
  if (event.repeat && presses) event.preventDefault();
});
