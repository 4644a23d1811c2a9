// Telling the user how an action ended, and asking before one that is hard to take back.

import { stopWaiting } from "./api.js";
import { el } from "./dom.js";
import { isEcho } from "./guard.js";

const TOAST_MILLISECONDS = 6000;
const SLOW_MILLISECONDS = 1000;
const box = document.getElementById("toast");
let timer, ignoredTimer;

const remove = (selector) => box.querySelectorAll(selector).forEach((one) => one.remove());

export function clearToast() {
  clearTimeout(timer);
  remove("p:not(.ignored)");
}

export const clearFailure = () => remove(".bad");

export const clearIgnored = () => remove(".ignored");

// It has a place of its own, since the action that was in the way has yet to say how it ended.
export function sayIgnored() {
  clearIgnored();
  clearTimeout(ignoredTimer);
  const text = "That press was ignored, because the page was not ready. Look again, and repeat it.";
  box.prepend(el("p", { class: "ignored" }, text));
  ignoredTimer = setTimeout(clearIgnored, TOAST_MILLISECONDS);
}

export function toast(text) {
  clearToast();
  box.append(el("p", {}, text));
  timer = setTimeout(clearToast, TOAST_MILLISECONDS);
}

export function toastIfSlow() {
  clearToast();
  const stop = el("button", { class: "stop", onclick: stopWaiting }, "Stop waiting");
  timer = setTimeout(() => box.append(el("p", {}, "Working…", stop)), SLOW_MILLISECONDS);
}

// It stays until the next action or the next place, since the user may have looked away.
export function toastFailure(text) {
  clearToast();
  const dismiss = el("button", { onclick: clearToast, "aria-label": "Dismiss" }, "×");
  box.append(el("p", { class: "bad" }, el("span", {}, text), dismiss));
}

export function ask(question, verb) {
  const answer = (value) => (event) => isEcho(event) || dialog.close(value);
  const dialog = el(
    "dialog",
    { "aria-labelledby": "question" },
    el("p", { id: "question" }, question),
    el(
      "div",
      { class: "actions" },
      el("button", { onclick: answer("no") }, "Cancel"),
      el("button", { onclick: answer("yes"), class: "primary" }, verb),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}

export const dropQuestion = () => document.querySelector("dialog")?.close("no");
