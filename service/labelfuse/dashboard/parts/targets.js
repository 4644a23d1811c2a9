// The settings that decide when a campaign stops.

import { hasSeveral, questionsOf } from "../core/questions.js";
import { form } from "../core/submit.js";
import { input } from "./fields.js";
import { inPoints } from "./format.js";
import { card } from "./layout.js";

const SHARE = {
  written: inPoints,
  read: (typed) => Number((typed / 100).toPrecision(12)),
  attributes: { min: 0.1, max: 100, step: "any" },
};
const whole = (title, min) => ({ title, written: String, read: Number, attributes: { min } });
const FIELDS = {
  target_confidence: { ...SHARE, title: "Target confidence, in %", required: true },
  target_accuracy: { ...SHARE, title: "Target accuracy, in %" },
  max_annotations: whole("Cap, in annotations a task", 1),
  budget: whole("Budget, in annotations", 0),
};

export function targets({ project, api }) {
  const fields = Object.entries(FIELDS);
  const differs = (field) => questionsOf(project).some((one) => one[field] !== project[field]);
  const text = (field) =>
    project[field] == null || differs(field) ? "" : FIELDS[field].written(project[field]);
  // Only what was changed is sent, so that a colleague's change to another setting stays.
  async function work(values) {
    const changed = fields
      .filter(([field]) => values.get(field) !== text(field))
      .map(([field, { read }]) => [field, values.get(field) ? read(values.get(field)) : null]);
    if (!changed.length) return "Nothing was changed.";
    await api.change(Object.fromEntries(changed));
    return "The targets and limits are saved.";
  }
  return card(
    "Targets and limits",
    {
      wide: true,
      note: [
        "The target confidence is how often done tasks should be right. The target accuracy is what the review must prove for all labels. An empty field means none.",
        hasSeveral(project) && " A change here is for every question.",
      ],
    },
    form(
      "Save",
      { needs: "admin", work },
      fields.map(([field, { title, required, attributes }]) =>
        input(title, field, {
          type: "number",
          look: "grows",
          value: text(field),
          placeholder: differs(field) ? "Differs by question" : !required && "None",
          required: required && !differs(field),
          ...attributes,
        }),
      ),
    ),
  );
}
