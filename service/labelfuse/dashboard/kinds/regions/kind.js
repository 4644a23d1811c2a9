// What spans and boxes share. A label is a list of regions, each with some numbers and a class.

import { el } from "../../core/dom.js";
import { isPlainKey } from "../../core/guard.js";
import { can } from "../../core/scopes.js";
import { action, submit } from "../../core/submit.js";
import { count, keyCap, muted, name, percent } from "../../parts/format.js";
import { footnote, inline, keyed, table } from "../../parts/layout.js";
import { colourOf } from "./colours.js";
import { draftIn } from "./draft.js";

const CLASSES_NAMED = 4;
const CLASSES_AS_BUTTONS = 9;

const oneDecimal = (share) => percent(share, 1);

// `shape` has the `nouns` for a region, the `numbers` that place one, the `surface` on which they are
// seen and marked, whether the task's text or image `isShown` there, `describe` for one's row, and a
// place to `begin` with for one who has no mouse.
export function regionsKind({ classes, merged_classes: merged }, shape) {
  const { nouns, numbers } = shape;
  const counted = (size) => `${size ? count(size) : "no"} ${nouns[size === 1 ? 0 : 1]}`;
  function text(label) {
    const named = [...new Set(label.map((one) => one.class))];
    const listed =
      named.slice(0, CLASSES_NAMED).join(", ") + (named.length > CLASSES_NAMED ? ", …" : "");
    return counted(label.length) + (label.length && classes.length > 1 ? ` (${listed})` : "");
  }

  function picker(verb, picking) {
    const { task, choosing, state } = picking;
    const draft = draftIn(state, { numbers, classes, merged }, picking);
    const answer = choosing(draft.label);
    // One stray Enter must not say that there is nothing in what was never shown.
    const canAnswer = shape.isShown(task) || draft.label().length > 0;
    const onKey = (event) =>
      handleKey(event, draft, () => canAnswer && submit(event, { verb, ...answer }));
    const controls = [
      classChoice(draft),
      shape.surface(task, draft),
      draft.regions.length > 0 && regionList(task, draft, shape),
      inline(
        canAnswer && [
          action([verb, keyCap("Enter")], { ...answer, look: "primary" }),
          el("p", {}, `with ${counted(draft.label().length)}`),
        ],
        tool(`Add a ${nouns[0]} by its numbers`, () => draft.mark(shape.begin(task, draft))),
        state.earlier.length > 0 && tool("Take back the last change", draft.undo),
      ),
    ];
    return { controls, onKey };
  }

  return {
    text,
    show: (label) => name(text(label)),
    showEstimate: ({ label }) => name(text(label)),
    goldPicker(picking) {
      const { controls, onKey } = picker("Set as gold", picking);
      // From elsewhere on the page a stray Enter must not store the crowd's own label as gold.
      const onshortcut = ({ currentTarget, detail: event }) =>
        currentTarget.contains(event.target) && onKey(event);
      const own = { class: "picker", tabindex: -1, "data-shortcuts": true, onshortcut };
      return el("div", own, controls);
    },
    blindPicker(picking) {
      const { controls, onKey } = picker("Answer", picking);
      return { controls: [el("h3", {}, `Mark its ${nouns[1]}`), controls], onKey };
    },
    nouns: ["class", "classes"],
    classified: nouns[1],
    accuracyMeans: `An answer is scored by the F1 of its ${nouns[1]}.`,
    agreeing: (figure) => `agree with a mean F1 of ${figure} over their ${nouns[1]}`,
    traits: [
      ["recall", "Recall", percent, `How many of the true ${nouns[1]} they mark.`],
      ["invention_rate", "Invented", percent, `How often they mark a ${nouns[0]} that is none.`],
      ...(classes.length > 1
        ? [["wrong_class", "Wrong class", percent, "Among the true ones that they mark."]]
        : []),
      ...shape.traits,
    ],
    modelScores: [["micro_f1", "F1", oneDecimal]],
    measures: [["micro_f1", "F1", oneDecimal]],
    trainingExport: null,
  };
}

export const tool = (text, onclick, attributes) =>
  el(
    "button",
    { class: "quiet", disabled: !can("write"), "data-key": text, onclick, ...attributes },
    text,
  );

function handleKey(event, draft, send) {
  if (event.target.matches("input:not([type=checkbox]), select")) return;
  const { chosen, classes } = draft;
  const isUndo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key === "z";
  const byDigit =
    classes.length <= CLASSES_AS_BUTTONS && /^[1-9]$/.test(event.key) && classes[event.key - 1];
  if (isUndo) draft.undo();
  else if (!isPlainKey(event)) return;
  else if (byDigit) draft.useClass(byDigit);
  else if (["Delete", "Backspace"].includes(event.key) && chosen) draft.keep(chosen.id, false);
  else if (event.key === "Escape") draft.choose(null);
  else if (event.key === "Enter" && !event.target.matches("button, a")) send();
  else return;
  event.preventDefault();
}

const swatch = (classes, one) =>
  el("i", { class: "swatch", style: { background: colourOf(classes, one) } });

const classSelect = (title, classes, value, use) =>
  el(
    "select",
    {
      "aria-label": title,
      disabled: !can("write"),
      "data-value": value,
      onchange: ({ target }) => use(target.value),
    },
    classes.map((one) => el("option", { value: one, "data-key": one }, one)),
  );

function classChoice({ classes, newClass, useClass }) {
  const button = (one, at) =>
    el(
      "button",
      {
        class: one === newClass ? "choice marked" : "choice",
        "data-key": one,
        "aria-pressed": String(one === newClass),
        onclick: () => useClass(one),
      },
      keyCap(at + 1),
      swatch(classes, one),
      name(one),
    );
  return (
    classes.length > 1 &&
    el(
      "div",
      { class: "actions palette" },
      footnote("Mark as"),
      classes.length > CLASSES_AS_BUTTONS
        ? classSelect("Mark as", classes, newClass, useClass)
        : classes.map(button),
    )
  );
}

function regionList(task, draft, { numbers, describe }) {
  const { classes, chosen, state } = draft;
  const number = (one, field) =>
    el(
      "label",
      { class: "field", "data-key": field },
      el("span", {}, field),
      el("input", {
        type: "number",
        step: "any",
        disabled: !can("write"),
        "data-value": String(one[field]),
        onchange: ({ target }) => target.value && draft.adjust(one.id, { [field]: +target.value }),
      }),
    );
  // Only the chosen one has fields, since a task may have a thousand.
  const adjusting = (one) =>
    el(
      "fieldset",
      { class: "numbers" },
      classes.length > 1 &&
        classSelect("Its class", classes, one.class, (it) => draft.adjust(one.id, { class: it })),
      numbers.map((field) => number(one, field)),
      tool("Mark it anew", () => draft.redrawChosen(one.id), {
        "aria-pressed": String(Boolean(state.isRedrawing)),
      }),
    );
  const row = (one, at) =>
    keyed(one.id, [
      el("input", {
        type: "checkbox",
        "aria-label": `Accept ${describe(one, task, at)}`,
        // A box that was clicked no longer follows its attribute, so it is another for each state.
        "data-key": String(one.isKept),
        checked: one.isKept,
        disabled: !can("write"),
        onchange: ({ target }) => keepFocused(target, () => draft.keep(one.id, target.checked)),
      }),
      [
        el(
          "button",
          {
            class: "region",
            "aria-current": one === chosen && "true",
            onclick: () => draft.choose(one === chosen ? null : one.id),
          },
          swatch(classes, one.class),
          name(describe(one, task, at)),
          classes.length > 1 && muted(" ", name(one.class)),
        ),
        one === chosen && adjusting(one),
      ],
      percent(one.probability),
    ]);
  return el(
    "div",
    { class: "regions" },
    table(["Accept", "Click one to adjust it", ">Probability"], draft.regions.map(row)),
  );
}

function keepFocused(checkbox, change) {
  const cell = checkbox.parentElement;
  change();
  cell.querySelector("input").focus({ preventScroll: true });
}
