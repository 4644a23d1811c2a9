import { route } from "../core/api.js";
import { kindOf } from "../kinds/index.js";
import { blindLabelling, takeUp } from "../parts/blind_labelling.js";
import { bar } from "../parts/charts.js";
import { anchor, card } from "../parts/layout.js";
import { answeredText, coverage } from "../parts/spot_check.js";

// From the list, since the findings would tell the expert how often they agree with the labels.
export async function load({ api, place: { check: id = "" }, memory }) {
  const [{ spot_checks: checks }, { tasks }] = await Promise.all([
    api.get("spot-checks"),
    api.get(route`spot-checks/${id}/tasks`, { limit: 1 }),
  ]);
  return { check: checks.find((one) => one.id === id), job: takeUp(tasks, memory, id) };
}

export function draw({ check, job }, page) {
  const findings = (text) => anchor(page.to({ view: "findings", check: check.id }), text);
  // Labels are checked in the classes that they had, even if some have been merged since.
  const asked = { ...page, kind: kindOf({ ...page.project, classes: inOrder(check, page.project) }) };
  return [
    card(
      ["A spot check of ", coverage(check)],
      {
        wide: true,
        note: answeredText(check),
        actions: job.question && findings("Findings so far"),
      },
      bar(check.answered / check.size, "good"),
    ),
    blindLabelling(job, asked, {
      finished: ["The sample is labelled. ", findings("See the findings")],
    }),
  ];
}

// The project's own order, so that a class has the same key on every screen.
const inOrder = ({ choices }, { classes }) => [
  ...classes.filter((one) => choices.includes(one)),
  ...choices.filter((one) => !classes.includes(one)),
];
