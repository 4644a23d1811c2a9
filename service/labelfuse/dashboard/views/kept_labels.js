import { action } from "../core/submit.js";
import { count, counted, name, percent, pill } from "../parts/format.js";
import { anchor, card, empty, footnote, keyed, table } from "../parts/layout.js";
import { loadTask, taskAfter, taskCard } from "../parts/task_card.js";

export async function load({ api, kind, project, place, pin }) {
  if (!project.keep_done) return { doubts: [] };
  const [{ doubts }, { doubted }] = await Promise.all([api.get("doubts"), api.get("progress")]);
  const task = place.task ?? doubts[0]?.task;
  const chosen = task && (await loadTask({ api, kind }, task));
  pin({ task: chosen?.task });
  return { doubts, doubted, chosen };
}

export function draw(data, page) {
  const { doubts, chosen } = data;
  const next =
    chosen &&
    taskAfter(
      chosen.task,
      doubts.map((one) => one.task),
    );
  return [
    setting(page),
    page.project.keep_done && doubtList(data, page, next),
    chosen && taskCard(chosen, page, next),
  ];
}

function setting({ project: { keep_done: isOn }, api }) {
  const toggle = action(isOn ? "Stop keeping" : "Keep done labels", {
    needs: "admin",
    look: !isOn && "primary",
    confirm:
      isOn &&
      "Every kept label is forgotten, and the live model decides each task again. Stop keeping?",
    work: () =>
      api
        .change({ keep_done: !isOn })
        .then(() => `Done labels are ${isOn ? "no longer" : "now"} kept.`),
  });
  const note = isOn
    ? "A task that is done keeps its label until gold, an exclusion or a person reopens it."
    : "A retraining can reopen tasks that were done. With this on, they keep their labels.";
  return card("Kept labels", {
    wide: true,
    note,
    actions: [pill(isOn ? "on" : "off", isOn ? "good" : ""), toggle],
  });
}

function doubtList({ doubts, doubted, chosen }, { kind, api, to, go }, next) {
  async function reopen(some) {
    const { changed } = await api.post("tasks/reopen", {
      tasks: some.map(({ task }) => ({ task })),
    });
    if (some.some((one) => one.task === chosen?.task))
      go({ task: some.length === 1 ? next : null });
    return `Reopened ${counted(changed, "task")}.`;
  }
  const stated = (one) => [kind.showEstimate(one), footnote(`${percent(one.confidence)} sure`)];
  const row = (one) =>
    keyed(one.task, [
      anchor(to({ task: one.task }), name(one.task), one.task === chosen?.task),
      stated(one.kept),
      stated(one.now),
      action("Reopen", { needs: "write", work: () => reopen([one]) }),
    ]);
  const all = action(`Reopen these ${count(doubts.length)}`, {
    needs: "write",
    confirm: `Each of these ${count(doubts.length)} tasks will need at least one more annotation. Reopen them?`,
    work: () => reopen(doubts),
  });
  return card(
    "In doubt",
    {
      wide: !chosen,
      note: "The worst come first. A reopened task needs one more annotation.",
      actions: doubts.length > 1 && all,
    },
    doubts.length
      ? table(["Task", "Kept as", "The model now says", ">"], doubts.map(row), { stacks: true })
      : empty("The live model doubts none of the kept labels."),
    doubted > doubts.length && footnote(`${count(doubted - doubts.length)} more are in doubt.`),
  );
}
