// A page of the history of gold, in which each task's latest change can be undone.

import { el } from "../core/dom.js";
import { action } from "../core/submit.js";
import { ago, muted, name } from "./format.js";
import { anchor, empty, keyed, table } from "./layout.js";

export function goldChanges(changes, { kind, api, place, to }, { ofOneTask } = {}) {
  const value = (gold) => (gold ? kind.show(gold.label) : muted("no gold"));
  const latest = new Map(changes.toReversed().map((one) => [one.task, one]));
  const undo = ({ id, task, previous }) =>
    action("Undo", {
      needs: "write",
      confirm: ["Put ", name(task), " back to ", value(previous), "?"],
      work: () => api.post(`gold/history/${id}/undo`).then(() => "The change is undone."),
    });
  // A later page cannot tell which changes are the latest, but a task's own history can.
  const wayBack = (one) =>
    place.cursor
      ? !place.task && anchor(to({ task: one.task }), "Its history")
      : latest.get(one.task) === one && undo(one);
  const row = (one) =>
    keyed(
      one.id,
      [
        anchor(to({ view: "task", task: one.task }), name(one.task)),
        [
          value(one.previous),
          " → ",
          el("b", {}, value(one.new)),
          one.action === "undone" && muted(" (an undo)"),
          one.new?.note && el("p", { class: "muted reason" }, name(one.new.note)),
        ],
        [one.new?.by && [name(one.new.by), " "], one.key_name && muted(name(one.key_name))],
        ago(one.recorded_at),
        wayBack(one),
      ].slice(ofOneTask ? 1 : 0),
    );
  const headings = ["Task", "Change", "By", "When", ">"].slice(ofOneTask ? 1 : 0);
  return changes.length
    ? table(headings, changes.map(row), { stacks: true })
    : empty("No change of gold is recorded.");
}
