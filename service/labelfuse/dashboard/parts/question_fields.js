// The fields that say what a new question asks.

import { el } from "../core/dom.js";
import { redraw } from "../core/page.js";
import { KINDS } from "../kinds/index.js";
import { checkbox, input, select, textarea } from "./fields.js";

export const kindChoices = () => Object.entries(KINDS).map(([kind, { title }]) => [kind, title]);

let drafts = 0;

// What is known of a question before its form is sent. The id keeps its fields apart from others'.
export const newDraft = () => ({ id: drafts++, kind: "class" });

export function questionFields(draft, { isNamed, remove }) {
  const { id, kind } = draft;
  function onchange({ target }) {
    draft.kind = target.value;
    redraw();
  }
  const end = (title, name, value) =>
    input(title, `${name}-${id}`, { type: "number", step: "any", required: true, value });
  return el(
    "fieldset",
    { class: "draft", "data-key": id },
    isNamed && input("Question's name", `question-${id}`, { required: true, maxlength: 100 }),
    select("An answer is", `kind-${id}`, kindChoices(), { "data-value": kind, onchange }),
    KINDS[kind].needs === "scale" && [end("From", "lowest", 1), end("To", "highest", 5)],
    isNamed && checkbox("Optional", `optional-${id}`),
    remove && el("button", { type: "button", class: "quiet", onclick: remove }, "Leave it out"),
    KINDS[kind].needs === "classes" &&
      textarea("Classes, one on each line", `classes-${id}`, "", { rows: 3, required: true }),
  );
}

// Gives the question's name, if it has one, and its settings as the API takes them.
export function questionIn(values, { id, kind }) {
  const value = (name) => values.get(`${name}-${id}`) ?? undefined;
  const classes = value("classes")
    ?.split("\n")
    .map((one) => one.trim())
    .filter(Boolean);
  const scale = value("lowest") && [value("lowest"), value("highest")].map(Number);
  const optional = value("optional") && true;
  return [value("question")?.trim(), { kind, classes, scale, optional }];
}
