import { route } from "../core/api.js";
import { el } from "../core/dom.js";
import { intervalBar } from "../parts/charts.js";
import { chooser } from "../parts/fields.js";
import { ago, capital, count, counted, muted, name, percent, range } from "../parts/format.js";
import { anchor, banner, card, empty, figures, table } from "../parts/layout.js";
import { breakdownChooser, groupName, metadataKeys } from "../parts/metadata.js";
import { coverage } from "../parts/spot_check.js";

const WIDTHS_IN_POINTS = [1, 2, 3, 4, 5, 6, 8, 10, 15, 20];
const USUAL_POINTS = 5;

export async function load({ api, place: { check = "", by, points }, memory }) {
  const wanted = WIDTHS_IN_POINTS.find((one) => one === Number(points)) ?? USUAL_POINTS;
  const read = (how, query) => how(route`spot-checks/${check}`, { width: wanted / 100, ...query });
  const [grouped, keys] = await Promise.all([
    by && read(api.orRefusal, { by }),
    metadataKeys(api, memory),
  ]);
  const findings = grouped?.groups ? grouped : await read(api.get);
  return { findings, refusal: grouped?.refusal, keys, wanted };
}

export function draw({ findings, refusal, keys, wanted }, { kind, place, to }) {
  const { accuracy, answered, size, size_for_width: needed } = findings;
  const widths = WIDTHS_IN_POINTS.map((one) => [one, counted(one, "point")]);
  return [
    card(
      ["A spot check of ", coverage(findings)],
      {
        wide: true,
        note: [
          "It scores the labels as they stood when it was drawn, ",
          ago(findings.created_at),
          ". All intervals are at 95%. ",
          kind.rightMeans(findings),
        ],
        actions: answered < size && anchor(to({ view: "review" }), "Review the rest"),
      },
      findings.warnings.map((warning) => banner("warn", warning)),
    ),
    figures(
      [
        "Accuracy",
        percent(accuracy.estimate, 1),
        [
          range([accuracy.low, accuracy.high], 1),
          intervalBar(accuracy.estimate, [accuracy.low, accuracy.high]),
        ],
      ],
      ...measures(findings, kind),
      ["Answered", count(findings.counted), `of ${counted(size, "sampled task")}`],
      [
        "Tasks needed",
        needed == null ? "–" : count(needed),
        chooser("for a width of", wanted, widths, (points) => to({ ...place, points })),
      ],
    ),
    kind.nouns && classes(findings, kind),
    card(
      "By metadata",
      { wide: true, actions: breakdownChooser(keys, place.by, (by) => to({ ...place, by })) },
      refusal ? banner("bad", refusal) : groups(findings),
    ),
  ];
}

const measures = ({ measures }, kind) =>
  kind.measures.map(([field, title, written]) => {
    const { estimate, low, high } = measures[field] ?? {};
    return estimate == null
      ? [title, "–", "known from ten answers on"]
      : [title, written(estimate), `${written(low)} to ${written(high)}`];
  });

const estimate = ({ estimate: value, low, high }) =>
  el(
    "div",
    { class: "estimate" },
    el("b", {}, percent(value)),
    muted(` (${range([low, high])})`),
    intervalBar(value, [low, high]),
  );

function classes(findings, { nouns: [noun], classified }) {
  const row = ([label, { share, precision, recall }]) => [
    name(label),
    ...[share, precision, recall].map(estimate),
  ];
  return card(
    `Each ${noun}`,
    {
      wide: true,
      note: `Share is how many ${classified} truly have the ${noun}. Precision is how often it is right where it was given, and recall is how many of its ${classified} were given it.`,
    },
    table(
      [capital(noun), "Share", "Precision", "Recall"],
      Object.entries(findings.classes).map(row),
      {
        stacks: true,
      },
    ),
  );
}

function groups({ groups }) {
  if (!groups)
    return empty("Name a key, such as a batch or a language, to see the accuracy for each value.");
  const row = ({ value, answered, accuracy }) => [
    groupName(value),
    count(answered),
    estimate(accuracy),
  ];
  return table(["Value", ">Answered", "Accuracy"], groups.map(row));
}
