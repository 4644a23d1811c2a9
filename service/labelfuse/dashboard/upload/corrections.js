// The fields in which a user says how a file is to be read. They are the command line's options.

import { el } from "../core/dom.js";
import { redraw } from "../core/page.js";
import { KINDS } from "../kinds/index.js";
import { input, select, suggestions } from "../parts/fields.js";
import { kindChoices } from "../parts/question_fields.js";

const text = (title, placeholder = "Detected") => ({ title, placeholder });
const column = (title) => ({ ...text(title), isColumn: true });
const list = (title, placeholder) => ({
  ...text(title, placeholder),
  parse: (typed) => typed.split(",").map((one) => one.trim()),
});
// What is no number goes as it is, for the service to refuse.
const ends = (typed) => typed.split(/\s*(?:\bto\b|,)\s*|\s+/).map((one) => (isNaN(one) ? one : +one));
const range = (title) => ({ ...text(title, "As in 1 to 5"), parse: ends });
const choice = (title, ...values) => ({
  title,
  choices: [["", "Detected"], ...values.map((one) => [one, one])],
});
const yesOrNo = (title) => ({
  title,
  choices: [
    ["", "No"],
    ["yes", "Yes"],
  ],
  parse: Boolean,
});

const MAIN = {
  task_field: column("Task"),
  annotator_field: column("Annotator"),
  label_field: column("Answer"),
  text_field: column("Text"),
};
const MORE = {
  all_questions: yesOrNo("Several columns are questions"),
  question_field: column("Question's column"),
  question: text("Only these questions", "All"),
  confidence_field: column("Confidence"),
  confidence_scale: range("Scale of the confidence"),
  second_choice_field: column("Second choice"),
  suggested_field: column("Suggested answer"),
  gold_field: column("Gold's column"),
  picked: choice("How gold was picked", "random", "chosen"),
  annotated_at_field: column("Time of the answer"),
  date_order: choice("Order of dates", "day-first", "month-first"),
  seconds_field: column("Seconds spent"),
  left_field: column("Left item"),
  right_field: column("Right item"),
  winners: text("Cells for left, right, tie", "As in 1,2,0"),
  classes: list("Classes", "As in cat, dog"),
  missing: list("Cells that mean no answer", "As in n/a, skip"),
  machines: list("Annotators that are models", "As in llm:*"),
  separator: text("Between tags"),
  keep_empty: yesOrNo("An empty cell is an answer"),
  skip_empty: yesOrNo("An empty cell is no answer"),
  exact_labels: yesOrNo("Spellings are exact"),
  keep_latest: yesOrNo("Repeated answers are edits"),
  no_header: yesOrNo("It has no header"),
  transpose: yesOrNo("A row is an annotator"),
  input_format: choice(
    "Format",
    ..."long wide label-studio mturk toloka prodigy argilla appen".split(" "),
  ),
  sheet: text("Worksheet"),
  encoding: text("Encoding"),
};
const ONLY_TASKS = { only_tasks: yesOrNo("It has only tasks, and no answers") };
const OF_TASKS = {
  task_field: MAIN.task_field,
  text_field: MAIN.text_field,
  metadata: list("Columns for the metadata", "As in image, system"),
  sheet: MORE.sheet,
  encoding: MORE.encoding,
};
const KIND = { title: "An answer is" };
const SCALE = range("Scale");
const UNREAD = "(none)";

const FLAGS = {
  ...{ ...MAIN, ...MORE, ...OF_TASKS, kind: KIND, scale: SCALE, gold: { title: "A file of gold" } },
  ...{ class: MORE.classes, format: MORE.input_format, multi_label: KIND },
};

// The reader's hints name options of the command line, and here those are fields.
export const inFieldTerms = (hint) =>
  hint.replace(/(?<=^|[\s(])--([a-z][a-z-]*)( '')?/g, (flag, option, isUnread) => {
    const title = FLAGS[option.replaceAll("-", "_")]?.title;
    return title ? `“${title}”${isUnread ? ` set to ${UNREAD}` : ""}` : flag;
  });

// `typed` keeps what the user sees, and `values` what the service gets.
function field(name, { title, placeholder, choices, isColumn, parse }, { typed, values }) {
  function oninput({ target: { value } }) {
    typed[name] = value;
    if (name === "kind") [typed, values].forEach((one) => delete one.scale);
    if (!value.trim()) delete values[name];
    else values[name] = isColumn && value === UNREAD ? "" : (parse?.(value.trim()) ?? value);
    redraw();
  }
  const attributes = { "data-value": typed[name] ?? "", oninput };
  return choices
    ? select(title, name, choices, attributes)
    : input(title, name, { ...attributes, placeholder, list: isColumn && "columns" });
}

// `found` is the kind that the answers were read as.
export function kindFields(entered, found) {
  const detected = [
    "",
    found && !entered.values.kind ? `Detected: ${KINDS[found].title.toLowerCase()}` : "Detected",
  ];
  const kind = entered.values.kind ?? found;
  return [
    field("kind", { ...KIND, choices: [detected, ...kindChoices()] }, entered),
    KINDS[kind]?.needs === "scale" && field("scale", SCALE, entered),
  ];
}

export function corrections(upload, { asksKind, mayBeTasks }) {
  const { columns, questions } = upload.reading;
  const entered = { typed: upload.typed, values: upload.options };
  const found = questions.length === 1 ? questions[0].fields : {};
  const fields = (table) =>
    Object.entries(table).map(([name, one]) => {
      const placeholder = (one.isColumn && found[name.replace(/_field$/, "")]) || one.placeholder;
      return field(name, { ...one, placeholder }, entered);
    });
  function toggle() {
    upload.showsMore = !showsMore;
    redraw();
  }
  const { showsMore } = upload;
  const isOfTasks = upload.options.only_tasks;
  return [
    el(
      "div",
      { class: "fields" },
      fields(isOfTasks ? OF_TASKS : MAIN),
      mayBeTasks && fields(ONLY_TASKS),
      asksKind && kindFields(entered, questions[0]?.kind),
      showsMore && !isOfTasks ? fields(MORE) : null,
    ),
    suggestions("columns", [...new Set([...columns, UNREAD])]),
    !isOfTasks &&
      el(
        "button",
        { class: "quiet more", "aria-expanded": String(Boolean(showsMore)), onclick: toggle },
        showsMore ? "Fewer options" : "More options",
      ),
  ];
}
