import { action, card, count, el, empty, name, table } from "../dom.js";

const BATCH = 50;

export default async function gold({ project, place, api, to, pin }) {
  const [{ tasks }, progress] = await Promise.all([
    api.get("gold/suggestions"),
    api.get("progress"),
  ]);
  const chosen = tasks.find((one) => one.task === place.task) ?? tasks[0];
  pin({ task: chosen?.task });
  return [batch(tasks, chosen, progress, api, to), chosen && question(chosen, project, api)];
}

function batch(tasks, chosen, { gold_needed: needed }, api, to) {
  async function draw() {
    const drawn = await api.post("gold/suggestions", { count: needed || BATCH, random_share: 1 });
    return drawn.tasks.length
      ? `${count(drawn.tasks.length)} tasks were drawn at random.`
      : "There is no annotated task without gold.";
  }
  const retrain = () => api.post("jobs", { kind: "auto" }).then(() => "Retraining is queued.");
  const row = (one) => [
    el(
      "a",
      { href: to({ task: one.task }), "aria-current": one === chosen && "true" },
      name(one.task),
    ),
  ];
  return card(
    "A random batch",
    {
      note: needed
        ? `The live model needs ${count(needed)} more random gold tasks to be checked.`
        : "Random gold has checked the live model. More of it sharpens every figure.",
      actions: !chosen && [
        action("Retrain", retrain),
        action(`Draw ${needed || BATCH} tasks`, draw, { class: "primary" }),
      ],
    },
    el(
      "p",
      { class: "banner" },
      "Only tasks drawn at random show how good the labels and the annotators are. Disputes are " +
        "the hardest tasks, so settling them corrects those labels and checks nothing else. " +
        "Label the whole batch, the hard ones too, and then retrain.",
    ),
    chosen
      ? table([`${count(tasks.length)} left to label`], tasks.map(row))
      : empty("No task is waiting for its true label."),
  );
}

function question({ task, text }, project, api) {
  async function setGold(label) {
    await api.post("gold", { gold: [{ task, label, picked: "random" }] });
    return `The gold of ${task} is now ${label}.`;
  }
  return card(
    name(task),
    { note: "The crowd's answers are hidden, so that they cannot sway you." },
    text && el("blockquote", { dir: "auto" }, text),
    el("h3", {}, "What is its true class?"),
    el(
      "div",
      { class: "actions choices" },
      project.classes.map((label) => action(name(label), () => setGold(label))),
    ),
  );
}
