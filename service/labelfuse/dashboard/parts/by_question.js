// A table with a row for each question of a project of several.

import { questionsOf } from "../core/questions.js";
import { statusBar } from "./charts.js";
import { count, name, pill, proved } from "./format.js";
import { anchor, keyed, table } from "./layout.js";

// `parts` has something for each question's name, and `cells` makes the rest of its row from that.
// Each name links to the same place, for that question alone.
export function byQuestion(parts, headings, cells, { project, place, to }) {
  const row = ({ question, optional }) =>
    keyed(question, [
      [anchor(to({ ...place, question }), name(question)), " ", optional && pill("optional")],
      ...cells(parts[question]),
    ]);
  const present = questionsOf(project).filter((one) => Object.hasOwn(parts, one.question));
  return table(["Question", ...headings], present.map(row), { stacks: true });
}

// Of a project's progress, or of a release.
export const labelsByQuestion = ({ questions }, page) =>
  byQuestion(
    questions,
    ["Statuses", ">Done", ">Gold", ">Expert answers", ">Proved"],
    (one) => [
      statusBar(one.statuses),
      `${count(one.statuses.done ?? 0)} of ${count(one.tasks)}`,
      count(one.gold_tasks),
      count(one.expert_answers),
      one.accuracy ? `≥${proved(one.accuracy.low)}` : "–",
    ],
    page,
  );
