// "What is said or written here?" A label is a text.

import { el } from "../../core/dom.js";
import { isPlainKey } from "../../core/guard.js";
import { redraw } from "../../core/page.js";
import { can } from "../../core/scopes.js";
import { action, submit } from "../../core/submit.js";
import { select, textarea } from "../../parts/fields.js";
import { keyCap, muted, name, percent } from "../../parts/format.js";
import { footnote, inline } from "../../parts/layout.js";
import { playOrPause } from "../../parts/media.js";
import { difference } from "./word_difference.js";

const LONGEST_QUOTED = 80;
const SURE = 0.9;
const TAGS = { missing: "del", added: "ins" };

function text(label) {
  const letters = [...label];
  if (letters.length > LONGEST_QUOTED) return `${letters.slice(0, LONGEST_QUOTED).join("")}…`;
  return label || "no words";
}

const oneDecimal = (share) => percent(share, 1);

export const title = "A transcript";

export const view = () => ({
  text,
  show: (label) => name(label || text(label)), // whole, since two may differ only at their ends
  showEstimate: ({ label }) => name(text(label)),
  showAnswer(label, _task, estimate) {
    const runs = difference(estimate.label, label);
    const run = ([fate, words]) => (fate === "same" ? words : el(TAGS[fate], {}, words));
    return runs.length
      ? el("p", { class: "difference", dir: "auto" }, runs.map(run))
      : muted("no words");
  },
  alsoCounts:
    "A struck word is in the label and not in that answer. An underlined one is only in the answer.",

  goldPicker(picking) {
    const { task, estimate, gold, state } = picking;
    // Fixed at first sight, so that no refresh changes what a click will store.
    state.typed ??= gold ?? estimate.label;
    const starts = [
      ["The label", estimate.label],
      ...task.annotations.map((one) => [one.annotator, one.label]),
    ];
    function onchange({ target }) {
      state.typed = starts[target.value][1];
      target.value = "";
      redraw();
    }
    const options = [["", "Choose…"], ...starts.map(([title], at) => [at, title])];
    return [
      estimate.words?.length > 0 && withDoubts(estimate),
      editor(
        "Set as gold",
        picking,
        select("Start again from", "start", options, { onchange, disabled: !can("write") }),
      ),
    ];
  },

  blindPicker(picking) {
    const onKey = (event) =>
      isPlainKey(event) && /^\S$/u.test(event.key) && document.getElementById("transcript").focus();
    return { controls: editor("Answer", picking), onKey };
  },

  rightMeans: () =>
    "A transcript counts as right only if it has exactly the true words, whatever their case and punctuation.",
  accuracyMeans: "An answer is scored by the share of its words that need no edit.",
  agreeing: (figure) => `agree on ${figure} of their words`,
  traits: [
    ["recall", "Recall", percent, "How many of the true words they write something for."],
    ["wrong_words", "Wrong words", percent, "How many of those they get wrong."],
    ["invention_rate", "Invented", percent, "How often they add a word that is not there."],
  ],
  modelScores: [["word_error_rate", "Word errors", oneDecimal]],
  measures: [["word_error_rate", "Word error rate", oneDecimal]],
  trainingExport: null,
});

// The label's own spacing is kept, since some scripts have none.
function withDoubts({ label, words }) {
  let end = 0;
  function shown({ word, probability }) {
    const start = Math.max(label.indexOf(word, end), end);
    const gap = label.slice(end, start);
    end = start + word.length;
    if (probability >= SURE) return [gap, word];
    const background = `color-mix(in srgb, var(--warn) ${percent(0.75 - 0.6 * probability)}, transparent)`;
    return [gap, el("mark", { title: percent(probability), style: { background } }, word)];
  }
  return [
    el("blockquote", { dir: "auto" }, words.map(shown)),
    footnote(`The label. A marked word is less than ${percent(SURE)} sure.`),
  ];
}

function editor(verb, { choosing, state }, more) {
  const answer = choosing(() => (state.typed ?? "").trim());
  function onkeydown(event) {
    if (event.key === " " && event.ctrlKey) return playOrPause(event);
    if (event.key !== "Enter" || event.shiftKey || !isPlainKey(event)) return;
    event.preventDefault();
    // To say that there are no words takes the button, and never a second press of Enter.
    if (state.typed?.trim()) submit(event, { verb, ...answer });
  }
  function oninput({ target }) {
    state.typed = target.dataset.value = target.value;
  }
  return [
    textarea("The true transcript", "transcript", null, {
      id: "transcript",
      rows: 4,
      dir: "auto",
      disabled: !can("write"),
      "data-value": state.typed ?? "",
      oninput,
      onkeydown,
    }),
    inline(action([verb, keyCap("Enter")], { ...answer, look: "primary" }), more),
  ];
}
