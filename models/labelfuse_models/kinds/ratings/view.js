// "How much, on this scale?" A label is a number.

import { el } from "../../core/dom.js";
import { isPlainKey } from "../../core/guard.js";
import { action, form } from "../../core/submit.js";
import { signedBar, spanBar } from "../../parts/charts.js";
import { input } from "../../parts/fields.js";
import { muted, signed } from "../../parts/format.js";

const MOST_STEPS = 10;
const LONGEST_EXACT = 8; // characters; a longer number was worked out, and not typed
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)$/;

export const title = "A rating";

export function view({ scale }) {
  const [lowest, highest] = scale;
  const width = highest - lowest;
  const digits = Math.min(Math.max(3 - Math.ceil(Math.log10(width)), 0), 20);
  const rounded = (value) => value.toFixed(digits);
  const shift = (value) => signed(value, digits);
  const text = (value) => (String(value).length > LONGEST_EXACT ? rounded(value) : String(value));
  const show = (value) => el("bdi", {}, text(value));

  function showOnScale({ label, low, high }) {
    return el(
      "div",
      { class: "estimate" },
      el("b", {}, show(label)),
      muted(` (90% interval ${rounded(low)} to ${rounded(high)})`),
      spanBar(label, [low, high], scale),
      el("div", { class: "ends" }, scale.map(show)),
    );
  }

  function effect({ label_without: without }, { label }) {
    // One answer seldom moves an estimate by more than a quarter of the scale.
    const share = Math.max(-1, Math.min((4 * (label - without)) / width, 1));
    return [signedBar(share, "accent"), shift(label - without)];
  }

  // No digit answers by itself, since it may be the start of 3.5.
  function blindPicker(picking) {
    const onKey = (event) =>
      isPlainKey(event) &&
      /^[-−+.\d]$/.test(event.key) &&
      document.getElementById("rating").focus();
    const controls = [el("h3", {}, "What is its true rating?"), picker("Answer", scale, picking)];
    return { controls, onKey };
  }

  return {
    text,
    show,
    showEstimate: ({ label, low, high }) => [
      show(label),
      low < high && [
        " ",
        el("span", { class: "muted together" }, `(${rounded(low)} to ${rounded(high)})`),
      ],
    ],
    effect,
    goldPicker: (picking) => [showOnScale(picking.estimate), picker("Set as gold", scale, picking)],
    blindPicker,
    rightMeans: ({ tolerance }) =>
      `A rating counts as right if it is within ${text(tolerance)} of the truth.`,
    agreeing: (figure) => `lie within ${text(width / 8)} of each other ${figure} of the time`,
    summarises: true,
    traits: [
      ["offset", "Offset", shift, "Below 0 is harsh, and above it is generous."],
      [
        "scale_use",
        "Use of the scale",
        (use) => use.toFixed(2),
        "1 is like the crowd, and 0 ignores the task.",
      ],
      ["noise", "Noise", rounded, "How far their ratings scatter."],
    ],
    modelScores: [["rmse", "RMSE", rounded]],
    measures: [
      ["mae", "Mean error", rounded],
      ["rmse", "RMSE", rounded],
      ["bias", "Bias", shift],
    ],
  };
}

function picker(verb, [lowest, highest], { choosing, state }) {
  // Not a field of numbers, which would drop the comma of "3,5" and give 35.
  function typedRating(values) {
    const typed = values.get("rating").trim();
    const plain = typed.normalize("NFKC").replace(/^[−–]/, "-"); // the screens print a true minus
    if (NUMBER.test(plain) && lowest <= Number(plain) && Number(plain) <= highest)
      return Number(plain);
    throw new Error(`“${typed}” is not a number from ${lowest} to ${highest}`);
  }
  const hasSteps = [lowest, highest].every(Number.isInteger) && highest - lowest <= MOST_STEPS;
  const step = (_, at) =>
    action(String(lowest + at), { ...choosing(() => lowest + at), look: "choice" });
  return [
    form(
      verb,
      choosing(typedRating),
      input(`A rating from ${lowest} to ${highest}`, "rating", {
        id: "rating",
        required: true,
        placeholder: "Type it, then press Enter",
        look: "grows",
        oninput: ({ target }) => (state.typed = target.value),
      }),
    ),
    hasSteps && el("div", { class: "steps" }, Array.from({ length: highest - lowest + 1 }, step)),
  ];
}
