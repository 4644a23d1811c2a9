import { bar, signedBar } from "../charts.js";
import {
  action,
  card,
  count,
  el,
  empty,
  muted,
  name,
  percent,
  pill,
  table,
  words,
} from "../dom.js";
import { finder } from "./annotators.js";
import { TONES } from "./overview.js";

const CLASSES_SHOWN = 6;

export default async function disputes({ place, api, to, pin }) {
  const { labels } = await api.get("disputes");
  const chosen = place.task ?? labels[0]?.task;
  pin({ task: chosen });
  const row = (one) => [
    el(
      "a",
      { href: to({ task: one.task }), "aria-current": one.task === chosen && "true" },
      name(one.task),
    ),
    name(one.label),
    percent(one.confidence),
    count(one.annotations),
    pill(words(one.status), TONES[one.status]),
  ];
  const next = labels.find((one) => one.task !== chosen)?.task;
  return [
    card(
      "Disputed tasks",
      {
        note: [
          "Those that need an expert, and then the least sure. Settling them checks no other ",
          "label; ",
          el("a", { href: to({ view: "gold" }) }, "a random batch"),
          " does.",
        ],
        actions: finder((task) => to({ task })),
      },
      labels.length
        ? table(["Task", "Label", ">Sure", ">Answers", "Status"], labels.map(row))
        : empty("No task is in dispute."),
    ),
    chosen != null && (await details(chosen, next, api, to)),
  ];
}

async function details(task, next, api, to) {
  const [why, stored] = await Promise.all([
    api.maybe("explanation", { task }),
    api.maybe("tasks", { task }),
  ]);
  if (!why || !stored) return card("Not found", {}, empty("There is no task ", name(task), "."));
  const { text, gold, picked, counts_as: countsAs } = stored.tasks[0];
  const { estimate, answer, classifier } = why;
  const ranked = Object.entries(estimate.probabilities).sort(([, one], [, other]) => other - one);

  async function setGold(label) {
    // Correcting gold does not change how its task was picked.
    await api.post("gold", { gold: [{ task, label, picked: gold == null ? "chosen" : picked }] });
    location.hash = to({ task: next ?? task });
    return `The gold of ${task} is now ${label}.`;
  }
  const withdraw = () =>
    api.post("gold/retract", { gold: [{ task }] }).then(() => "The gold is withdrawn.");
  const classRow = ([label, probability]) => [
    name(label),
    bar(probability),
    percent(probability),
    label === gold ? pill("gold", "good") : action("Set as gold", () => setGold(label)),
  ];
  const others = el(
    "select",
    { "aria-label": "Another class" },
    ranked.slice(CLASSES_SHOWN).map(([one]) => el("option", { value: one }, one)),
  );

  const effect = (who, said, { moved, label_without: without }) => [
    who,
    said,
    signedBar(moved),
    `${moved < 0 ? "−" : "+"}${percent(Math.abs(moved))}`,
    without !== estimate.label && name(without),
  ];
  const effects = why.annotations.map((one) => {
    const who = el(
      "a",
      { href: to({ view: "annotators", annotator: one.annotator }) },
      name(one.annotator),
    );
    return effect(
      who,
      [name(one.label), one.confidence != null && muted(` ${percent(one.confidence)}`)],
      one,
    );
  });
  if (classifier) effects.push(effect(`classifier ${classifier.model_version}`, "", classifier));

  const model =
    estimate.model_version == null ? "no trained model yet" : `model ${estimate.model_version}`;
  return card(
    name(task),
    {
      note: `${count(estimate.annotations)} answers, ${model}`,
      actions: [
        pill(words(answer.status), TONES[answer.status]),
        countsAs && pill(picked ? `${picked} gold` : `gold that looks ${countsAs}`),
        gold != null && action("Withdraw gold", withdraw),
      ],
    },
    text && el("blockquote", { dir: "auto" }, text),
    table(["Class", "From the answers", ">", ">"], ranked.slice(0, CLASSES_SHOWN).map(classRow)),
    ranked.length > CLASSES_SHOWN &&
      el(
        "div",
        { class: "actions" },
        others,
        action("Set as gold", () => setGold(others.value)),
      ),
    el("h3", {}, "Why “", name(estimate.label), "”"),
    effects.length
      ? table(["Annotator", "Said", "Moved it by", ">", "Without it"], effects)
      : empty("Nobody has answered it."),
    why.next_cursor && el("p", { class: "muted" }, `The first ${why.annotations.length} answers.`),
  );
}
