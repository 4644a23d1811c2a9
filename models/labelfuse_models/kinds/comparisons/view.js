// "Which of these two is better?" A label is the name of the winner, or that of a tie.

import { el } from "../../core/dom.js";
import { isPlainKey } from "../../core/guard.js";
import { action, submit } from "../../core/submit.js";
import { keyCap, muted, name, percent, signedPercent } from "../../parts/format.js";
import { empty } from "../../parts/layout.js";
import { linkedMedia } from "../../parts/media.js";
import { rankedPicker } from "../../parts/ranked_picker.js";
import { taskContent } from "../../parts/task_content.js";

// As in the service, a tie is called by the first of these that is not one of the items.
const TIES = ["tie", "draw", "neither"];

const noPair = () => empty("It has no pair yet.");

export const title = "The better of two";

export const view = () => ({
  showEstimate,
  content,
  goldPicker: (picking) =>
    picking.estimate.label == null ? noPair() : rankedPicker("Winner", picking),
  blindPicker,
  alsoCounts: "Once a model is trained, how the two items fared in other pairs counts too.",
  agreeing: (figure) => `name the same winner ${figure} of the time`,
  summarises: true,
  traits: [
    ["reliability", "Reliability", percent, "How often they name the winner. 50% is guessing."],
    [
      "left_bias",
      "Bias to the left",
      signedPercent,
      "Between equal items. Below 0 is to the right.",
    ],
  ],
  trainingExport: [
    "pairs",
    "Pairs",
    "Chosen and rejected, as preference trainers read them.",
    "no pair has a winner",
  ],
  ranks: true,
});

function showEstimate({ label, probabilities }) {
  const [one, other] = Object.keys(probabilities);
  if (label == null) return muted("no pair");
  if (label !== one && label !== other) return [name(one), muted(" ties with "), name(other)];
  return [el("b", {}, name(label)), muted(" over "), name(label === one ? other : one)];
}

// The service names a pair in order of name. An expert's own leaning to one side would then always
// favour the same item, so the task's id decides which is shown first.
function sides({ task, pair, left, right }) {
  const items = pair ?? (left == null ? [] : [left, right]);
  const sum = [...task].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 65521, 0);
  return sum % 2 ? items.toReversed() : items;
}

// As in the export of pairs, the metadata under an item's name is what that item gave.
function content(task) {
  const [items, metadata] = [sides(task), new Map(Object.entries(task.metadata ?? {}))];
  function given(item) {
    const value = metadata.get(item);
    if (value == null) return {};
    if (Object.getPrototypeOf(value) === Object.prototype) return { metadata: value };
    const own = { metadata: { [item]: value } };
    return typeof value === "string" && !linkedMedia(own.metadata).length ? { text: value } : own;
  }
  const side = (item) =>
    el("div", { "data-key": item }, el("h3", {}, name(item)), taskContent(given(item)));
  const rest = Object.fromEntries([...metadata].filter(([key]) => !items.includes(key)));
  return [
    taskContent({ text: task.text, metadata: rest }),
    items.some((item) => metadata.has(item)) && el("div", { class: "sides" }, items.map(side)),
  ];
}

function blindPicker({ task, choosing }) {
  const items = sides(task);
  if (!items.length) return { controls: noPair(), onKey() {} };
  const labels = [...items, TIES.find((one) => !items.includes(one))];
  const choose = (label) => choosing(() => label);
  const button = (label, at) =>
    action([keyCap(at + 1), at < 2 ? name(label) : "A tie"], {
      ...choose(label),
      look: "choice",
      attributes: { "aria-keyshortcuts": at + 1 },
    });
  function onKey(event) {
    if (isPlainKey(event) && /^[123]$/.test(event.key))
      submit(event, choose(labels[event.key - 1]));
  }
  const choices = el("div", { class: "outcomes" }, labels.map(button));
  return { controls: [el("h3", {}, "Which is better?"), choices], onKey };
}
