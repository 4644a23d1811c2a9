// What a project asks, and deleting it.

import { questionsOf } from "../core/questions.js";
import { form } from "../core/submit.js";
import { KINDS } from "../kinds/index.js";
import { input } from "../parts/fields.js";
import { count, muted, name, pill } from "../parts/format.js";
import { card, table } from "../parts/layout.js";
import { newDraft, questionFields, questionIn } from "../parts/question_fields.js";

const CLASSES_SHOWN = 12;
const FIRST_QUESTION = "label"; // what the service calls a plain project's, once it has a second

export const load = async () => ({});

export const draw = (_data, page) => [list(page), adding(page), deleting(page)];

function list({ project }) {
  const row = ({ question, optional, kind, classes, scale }) => [
    [name(question ?? FIRST_QUESTION), " ", optional && pill("optional")],
    KINDS[kind].title,
    [
      scale?.join(" to "),
      name(classes.slice(0, CLASSES_SHOWN).join(", ")),
      classes.length > CLASSES_SHOWN && muted(` and ${count(classes.length - CLASSES_SHOWN)} more`),
    ],
  ];
  return card(
    "Questions",
    { wide: true },
    table(["Name", "An answer is", "Out of"], questionsOf(project).map(row), { stacks: true }),
  );
}

function adding({ project, api, memory }) {
  const draft = (memory.draft ??= newDraft());
  async function work(values) {
    const [question, settings] = questionIn(values, draft);
    // The route would take a name that exists for a change of that question.
    if (questionsOf(project).some((one) => (one.question ?? FIRST_QUESTION) === question))
      throw new Error(`there is a question called “${question}” already`);
    await api.change({ questions: { [question]: settings } });
    memory.draft = null;
    return "The question is added.";
  }
  const confirm = (values) => [
    "Add the question ",
    name(questionIn(values, draft)[0]),
    "? It cannot be removed or renamed.",
  ];
  return card(
    "Add a question",
    { wide: true, note: "Unless it is optional, every task then needs an answer to it." },
    form(
      "Add question",
      { needs: "admin", look: "primary", work, confirm },
      questionFields(draft, { isNamed: true }),
    ),
  );
}

function deleting({ project, api, go }) {
  async function work(values) {
    await api.remove("", { confirm: values.get("confirm").trim() });
    go({ project: null, view: null });
    return `The project ${project.name} is deleted.`;
  }
  return card(
    "Delete the project",
    { wide: true, note: "Its annotations, gold, models, releases and keys go with it, for good." },
    form(
      "Delete project",
      { needs: "admin", look: "danger", work },
      input("Type its name", "confirm", { required: true, look: "grows" }),
    ),
  );
}
