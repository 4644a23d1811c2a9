// The one way in which anything is changed: one action at a time, and then a fresh load.
//
// An action has the scope that it `needs`, its `work`, and perhaps a question to `confirm` first.
// `work` may return what to tell the user.

import { el } from "./dom.js";
import * as guard from "./guard.js";
import {
  ask,
  clearIgnored,
  clearToast,
  sayIgnored,
  toast,
  toastFailure,
  toastIfSlow,
} from "./notices.js";
import { load, recoverFocus } from "./page.js";
import { here } from "./place.js";
import { can, lacking } from "./scopes.js";

// Returns whether the work was done.
export async function submit(event, { needs, work, confirm, verb }, values) {
  if (guard.isEcho(event) || !can(needs)) return false;
  if (!guard.isOpen()) {
    sayIgnored();
    return false;
  }
  const [release, began] = [guard.hold(), here()];
  clearIgnored();
  let isDone = false;
  clearToast();
  try {
    const question = typeof confirm === "function" ? await confirm(values) : confirm;
    if (question && !(await ask(question, verb))) return false;
    toastIfSlow();
    const outcome = await work(values);
    if (outcome) toast(outcome);
    else clearToast();
    isDone = true;
  } catch (error) {
    toastFailure(failure(error, event.target, began));
  } finally {
    await load().catch(reportError);
    recoverFocus();
    guard.settle();
    release();
  }
  return isDone;
}

function failure(error, source, began) {
  function titleOf(field) {
    const title = source.elements?.namedItem(field)?.labels?.[0]?.dataset.key;
    return title && `“${title}”`;
  }
  const lead = error.status === 0 ? "This may not have been done" : "Not done";
  const cause = error.faults?.length ? error.worded(titleOf) : error.message;
  const { project, view } = here();
  const hasLeft = project !== began.project || view !== began.view;
  return `${lead}${hasLeft ? `, on the screen of ${began.project} that you left` : ""}: ${cause}.`;
}

function button(label, { needs, look, disabled, attributes }, more) {
  const state = {
    "data-needs": needs,
    "data-key": el("span", {}, label).textContent,
    class: look,
    disabled: disabled || !can(needs),
    title: !can(needs) && lacking(needs),
  };
  return el("button", { ...state, ...attributes, ...more }, label);
}

export const action = (label, options) =>
  button(label, options, {
    type: "button",
    onclick: (event) => submit(event, { verb: label, ...options }),
  });

// `work` and `confirm` get the fields' values as FormData. The fields are cleared after a success.
export function form(label, options, ...fields) {
  async function onsubmit(event) {
    event.preventDefault();
    const { target } = event;
    if (await submit(event, { verb: label, ...options }, new FormData(target))) target.reset();
  }
  const onclick = (event) => guard.isEcho(event) && event.preventDefault();
  return el(
    "form",
    { onsubmit, "data-key": label, autocomplete: "off" },
    el("fieldset", { disabled: !can(options.needs) }, fields, button(label, options, { onclick })),
  );
}
