// "Which of these apply?" A label is a sorted list of tags, which may be empty.

import { el } from "../../core/dom.js";
import { isPlainKey } from "../../core/guard.js";
import { redraw } from "../../core/page.js";
import { can } from "../../core/scopes.js";
import { action, submit } from "../../core/submit.js";
import { bar } from "../../parts/charts.js";
import { keyCap, muted, name, percent } from "../../parts/format.js";
import { inline } from "../../parts/layout.js";
import { nameList } from "../../parts/name_list.js";

const MOST_IN_FIXED_ORDER = 9;

const chips = (label, detail) =>
  label.length
    ? label.map((tag, at) => [
        at > 0 && " ",
        el("span", { class: "tag" }, name(tag), detail?.(tag)),
      ])
    : muted("no tags");

const oneDecimal = (share) => percent(share, 1);

export const title = "Any number of tags";

export const view = ({ classes, merged_classes: merged }) => ({
  text: (label) => label.join(", ") || "no tags",
  show: (label) => chips(label),
  showEstimate: ({ label, probabilities }) =>
    chips(label, (tag) => muted(` ${percent(probabilities[tag])}`)),

  goldPicker({ estimate: { label, probabilities }, gold, choosing, state }) {
    // Both are fixed at first sight, so that no refresh changes what a key or a click will store.
    state.ticked ??= new Set(gold ?? label);
    followRenaming(state, classes, merged);
    state.order ??= classes.length > MOST_IN_FIXED_ORDER ? { ...probabilities } : {};
    const rank = (tag) => (Object.hasOwn(state.order, tag) ? -state.order[tag] : 0);
    const ordered = classes.toSorted((one, other) => rank(one) - rank(other));
    const chance = (tag) => [muted(percent(probabilities[tag])), bar(probabilities[tag])];
    const { controls, onKey } = picker("Set as gold", ordered, { choosing, state }, chance);
    // From elsewhere on the page a stray Enter must not store the crowd's own label as gold.
    function onshortcut({ currentTarget, detail: event }) {
      const isInside = currentTarget.contains(event.target);
      if (!isInside && !(isPlainKey(event) && /^\S$/u.test(event.key))) return;
      if (!isInside) currentTarget.querySelector("input").focus();
      onKey(event);
    }
    return el("div", { class: "picker", "data-shortcuts": true, onshortcut }, controls);
  },

  blindPicker(picking) {
    followRenaming(picking.state, classes, merged);
    const { controls, onKey } = picker("Answer", classes, picking);
    return { controls: [el("h3", {}, "Which tags does it have?"), controls], onKey };
  },

  nouns: ["tag", "tags"],
  rightMeans: () => "A label counts as right only if it has exactly the true tags.",
  agreeing: (figure) => `have the same tags ${figure} of the time`,
  summarises: true,
  traits: [
    ["recall", "Recall", percent, "How many of a task's true tags they give."],
    ["false_rate", "False tags", percent, "How many of the other tags they give."],
  ],
  modelScores: [["micro_f1", "Micro-F1", oneDecimal]],
  measures: [["micro_f1", "Micro-F1", oneDecimal]],
});

function followRenaming(state, classes, merged) {
  const present = (tag) => (classes.includes(tag) ? tag : merged[tag]);
  state.ticked = new Set([...(state.ticked ?? [])].map(present));
}

function picker(verb, names, { choosing, state }, detail) {
  const { ticked } = state;
  const label = [...ticked].sort();
  const answer = choosing(() => label);
  function toggle(event, tag) {
    if (event.repeat || !can("write")) return;
    if (!ticked.delete(tag)) ticked.add(tag);
    Object.assign(state, { typed: "", marked: null });
    redraw();
  }
  const button = (tag, content, attributes) =>
    el(
      "button",
      {
        ...attributes,
        role: "checkbox",
        "aria-label": tag,
        "aria-checked": String(ticked.has(tag)),
        disabled: !can("write"),
        onclick: (event) => toggle(event, tag),
      },
      content,
      detail?.(tag),
    );
  const list = nameList(names, state, { noun: "tag", pick: toggle, button });
  // As in a form, Space ticks a box and Enter sends them all.
  function onKey(event) {
    const isOnControl = event.target.matches("button:not([role=checkbox]), a");
    if (event.key !== "Enter" || !isPlainKey(event) || !list.isIdle || isOnControl)
      return list.onKey(event);
    event.preventDefault();
    submit(event, { verb, ...answer });
  }
  const send = action([verb, keyCap("Enter")], { ...answer, look: "primary" });
  return { controls: [list.controls, inline(send, el("p", {}, chips(label)))], onKey };
}
