import { finder } from "../parts/fields.js";
import { count, name, percent, statusPill } from "../parts/format.js";
import { anchor, card, empty, keyed, table } from "../parts/layout.js";
import { loadTask, taskAfter, taskCard } from "../parts/task_card.js";

export async function load({ api, place, pin }) {
  const { labels } = await api.get("disputes");
  const task = place.task ?? labels[0]?.task;
  const chosen = task && (await loadTask(api, task));
  pin({ task: chosen?.task });
  return { labels, chosen };
}

export function draw({ labels, chosen }, page) {
  const { kind, to } = page;
  const row = (one) =>
    keyed(one.task, [
      anchor(to({ task: one.task }), name(one.task), one.task === chosen?.task),
      kind.showEstimate(one),
      percent(one.confidence),
      count(one.annotations),
      statusPill(one.status),
    ]);
  const note = [
    "Those that need an expert, and then the least sure. Settling them checks no other label; ",
    anchor(to({ view: "review" }), "the review"),
    " does.",
  ];
  return [
    card(
      "Disputed tasks",
      { note, actions: finder("Find by id", null, (task) => to({ task })) },
      labels.length
        ? table(["Task", "Label", ">Sure", ">Answers", "Status"], labels.map(row), { stacks: true })
        : empty("No task is in dispute."),
    ),
    chosen &&
      taskCard(
        chosen,
        page,
        taskAfter(
          chosen.task,
          labels.map((one) => one.task),
        ),
      ),
  ];
}
