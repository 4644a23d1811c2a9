import { finder } from "../parts/fields.js";
import { count, counted, name, percent, statusPill } from "../parts/format.js";
import { anchor, card, empty, footnote, keyed, paging, table } from "../parts/layout.js";
import { loadTask, taskAfter, taskCard } from "../parts/task_card.js";

const PAGE = 100;

export async function load({ api, kind, place, pin }) {
  const { cursor, show } = place;
  const found = await (show === "open"
    ? api.get("labels", { status: "needs_annotations", cursor, limit: PAGE })
    : api.get("disputes", { cursor, limit: PAGE }));
  const task = place.task ?? found.labels[0]?.task;
  const chosen = task && (await loadTask({ api, kind }, task));
  pin({ task: chosen?.task });
  return { ...found, chosen };
}

export function draw({ labels, total, undisputed, next_cursor: nextCursor, chosen }, outer) {
  const { cursor, show } = outer.place;
  // Choosing or settling a task keeps to the same page of the same list.
  const to = (more) => outer.to(more.view ? more : { show, cursor, ...more });
  const page = { ...outer, to, go: (more) => outer.go({ show, cursor, ...more }) };
  const { kind } = page;
  const isOfOpen = show === "open";
  const row = (one) =>
    keyed(one.task, [
      anchor(to({ task: one.task }), name(one.task), one.task === chosen?.task),
      kind.showEstimate(one),
      percent(one.confidence),
      count(one.annotations),
      statusPill(one.status),
    ]);
  const note = isOfOpen
    ? ["They are in order of id. ", anchor(outer.to({}), "Back to the disputes")]
    : [
        `${counted(total, "task")} in dispute: those that need an expert, and then the least sure. `,
        "Settling them checks no other label; ",
        anchor(to({ view: "review" }), "the review"),
        " does.",
      ];
  const none = cursor || isOfOpen ? "There are no more." : "No task is in dispute.";
  return [
    card(
      isOfOpen ? "Tasks that need annotations" : "Disputed tasks",
      { note, actions: finder("Find by id", null, (task) => to({ task })) },
      labels.length
        ? table(["Task", "Label", ">Sure", ">Answers", "Status"], labels.map(row), { stacks: true })
        : !(undisputed > 0) && empty(none),
      paging({ ...outer, place: { show, cursor } }, nextCursor),
      undisputed > 0 &&
        footnote(
          `${counted(undisputed, total ? "other task" : "task")} ${undisputed === 1 ? "is" : "are"} unsettled for want of answers, and not because answers differ. `,
          anchor(outer.to({ show: "open" }), "List all that need annotations"),
        ),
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
