// Each group's mean rating, shares or win rates, and which differences are settled.

import { el } from "../core/dom.js";
import { action } from "../core/submit.js";
import { spanBar } from "../parts/charts.js";
import { chooser } from "../parts/fields.js";
import { ago, count, counted, muted, name, percent, pill, share, signed } from "../parts/format.js";
import { banner, card, empty, footnote, inline, table } from "../parts/layout.js";
import { breakdownChooser, groupName, metadataKeys } from "../parts/metadata.js";

const MOST_ROWS = 200;
const BASES = {
  gold: ["checked by gold", "good"],
  people: ["by people's answers"],
  models: ["only models", "warn"],
};

// It reads every task, so a refresh does not repeat it.
export async function load({ api, place: { by, baseline }, memory }) {
  const asked = JSON.stringify([by, baseline]);
  if (memory.summary?.asked !== asked) {
    const found = await api.orRefusal("summary", { by, baseline });
    memory.summary = { asked, at: new Date().toISOString(), ...found };
  }
  return { ...memory.summary, keys: await metadataKeys(api, memory) };
}

export function draw(data, page) {
  const { groups, differences, warnings, refusal, keys, at } = data;
  const { place, to, memory } = page;
  const again = action("Work it out again", { needs: "read", work: () => (memory.summary = null) });
  return [
    card(
      "Summary",
      {
        wide: true,
        note: [
          "Each bar is a 95% interval. Name the key that says which system a task is from. As of ",
          ago(at),
          ".",
        ],
        actions: [breakdownChooser(keys, place.by, (by) => to({ by })), again],
      },
      refusal
        ? banner("bad", refusal)
        : [warnings.map((one) => banner("warn", one)), plot(groups, page)],
    ),
    differences?.length > 0 && contrasts(data, page),
  ];
}

// How a question's figures and their differences are written, and the ends of their axis.
function axisOf({ scale }) {
  if (!scale)
    return {
      ends: [0, 1],
      written: (one) => percent(one, 1),
      gap: (one) => signed(100 * one, 1),
      gapTitle: "Difference, in points",
    };
  const digits = Math.min(Math.max(3 - Math.ceil(Math.log10(scale[1] - scale[0])), 0), 20);
  return { ends: scale, written: (one) => one.toFixed(digits), gap: (one) => signed(one, digits) };
}

const inWords = ({ estimate, low, high }, written) => [
  el("b", {}, written(estimate)),
  " ",
  el("span", { class: "muted together" }, `(${written(low)} to ${written(high)})`),
];

const limited = (rows, headings) => [
  el("div", { class: "forest" }, table(headings, rows.slice(0, MOST_ROWS), { stacks: true })),
  rows.length > MOST_ROWS && footnote(`The first ${MOST_ROWS} of ${count(rows.length)}.`),
];

function figuresOf({ mean, shares, win_rates: rates = {} }) {
  if (mean) return [[null, mean]];
  return shares
    ? Object.entries(shares)
    : Object.entries(rates).sort(([, one], [, other]) => other.estimate - one.estimate);
}

function plot(groups, { project, place }) {
  const { ends, written } = axisOf(project);
  const figures = groups.flatMap((group) =>
    figuresOf(group).map(([of, figure]) => ({ group, of, figure })),
  );
  if (!figures.length) return empty("Nobody has answered yet.");
  // The groups' shares of one class are what is compared, so they stand together.
  const ordered = groups[0].shares
    ? [...Map.groupBy(figures, (one) => one.of).values()].flat()
    : figures;
  const row = ({ group, of, figure }) => [
    [
      of != null && name(of),
      place.by ? [of != null && muted(" in "), groupName(group.value)] : of == null && "All tasks",
    ],
    spanBar(figure.estimate, [figure.low, figure.high], ends),
    inWords(figure, written),
    count(group.tasks),
    pill(...BASES[group.basis]),
  ];
  const measure = groups[0].mean ? "Mean" : groups[0].shares ? "Share" : "Win rate";
  return limited(ordered.map(row), [
    "Of",
    `From ${ends.map(written).join(" to ")}`,
    measure,
    groups[0].win_rates ? ">Tasks of all" : ">Tasks",
    "Basis",
  ]);
}

function contrasts({ groups, differences, recheck_rate: rate }, { project, api, place, to }) {
  const { gap, gapTitle = "Difference" } = axisOf(project);
  const widest = differences.reduce(
    (most, { difference: { low, high } }) => Math.max(most, -low, high),
    0,
  );
  const verdict = ({ settled, answers_needed: needed, basis }) =>
    settled
      ? pill("settled", "good")
      : needed == null
        ? "needs more tasks"
        : `needs about ${counted(needed, basis === "gold" ? "more gold label" : "more answer")}`;
  const row = ({ difference, ...one }) => [
    [
      [name(one.first), muted(" less "), name(one.second)],
      [one.of, one.group].filter((it) => it != null).map((it) => [muted(" · "), name(it)]),
    ],
    el(
      "div",
      { class: "around-zero" },
      spanBar(difference.estimate, [difference.low, difference.high], [-widest, widest]),
    ),
    inWords(difference, gap),
    verdict(one),
  ];
  const rivals = new Set(
    groups.flatMap((one) => (one.win_rates ? Object.keys(one.win_rates) : (one.value ?? []))),
  );
  const baselines = [["", "No one in particular"], ...[...rivals].map((one) => [one, one])];
  const collect = () =>
    api.change({ recheck_rate: rate }).then(() => "Annotators will now be handed those tasks.");
  return card(
    "Differences",
    {
      wide: true,
      note: "A difference is settled once its interval leaves out 0, which is the line in the middle.",
      actions:
        rivals.size > 2 &&
        chooser("Compare with", place.baseline, baselines, (baseline) =>
          to({ by: place.by, baseline }),
        ),
    },
    limited(differences.map(row), ["Between", "Around 0", gapTitle, "Verdict"]),
    rate != null &&
      (rate > project.recheck_rate
        ? inline(
            footnote(
              `People's answers to a random ${percent(rate)} of the done tasks should settle those in reach.`,
            ),
            action("Collect them", { needs: "admin", work: collect }),
          )
        : footnote(
            `${share(project.recheck_rate)} of the done tasks are being handed out once more, which should be enough.`,
          )),
  );
}
