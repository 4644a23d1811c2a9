// One task: what the answers say about it and why, and setting its gold.

import { el } from "../core/dom.js";
import { can } from "../core/scopes.js";
import { action } from "../core/submit.js";
import { input } from "./fields.js";
import { counted, muted, name, percent, pill, statusPill } from "./format.js";
import { requireSameNote, setGold, withdrawGold } from "./gold_writes.js";
import { anchor, banner, card, empty, footnote, inline, table } from "./layout.js";

// A pasted id often brings a space with it, but a real id may end in one too.
export async function loadTask({ api, kind }, task) {
  // In this order, an answer that the explanation lacks is an excluded one, and not a new one.
  const found = await api.maybe("tasks", { task });
  const why = found && (await api.maybe("explanation", { task }));
  const stored = why && found.tasks[0];
  if (stored) return { task, why, stored: { ...stored, ...(await kind.prepare(api, stored)) } };
  return task.trim() && task !== task.trim() ? loadTask({ api, kind }, task.trim()) : { task };
}

// `next` is the task to go to once this one has gold.
export function taskCard({ task, why, stored }, page, next = task) {
  if (!stored)
    return card("Not found", { subject: true }, empty("There is no task ", name(task), "."));
  const { kind } = page;
  const { estimate, answer } = why;
  const model =
    estimate.model_version == null ? "no trained model yet" : `model ${estimate.model_version}`;
  return card(
    name(task),
    {
      subject: true,
      note: `${counted(estimate.annotations, "answer")}, ${model}`,
      actions: [
        statusPill(answer.status),
        answer.kept && pill(["kept as ", kind.show(answer.label)]),
      ],
    },
    kind.content(stored),
    stored.gold != null && presentGold(stored, page),
    goldChoices(stored, estimate, page, next),
    explanation(why, stored, page),
    excludedAnswers(why, stored, page),
  );
}

function standing(picked, countsAs) {
  if (!picked) return `It looks ${countsAs}. `;
  if (picked === countsAs) return `It counts as ${picked}. `;
  return "It was drawn at random, and counts as such once the review has come this far. ";
}

function presentGold({ task, gold, picked, counts_as: countsAs, by, note }, { kind, api }) {
  const work = () => withdrawGold(api, { task, seen: gold }).then(() => "The gold is withdrawn.");
  return inline(
    banner(
      "good",
      "Its gold is ",
      el("b", {}, kind.show(gold)),
      by && [", set by ", name(by)],
      ". ",
      countsAs && standing(picked, countsAs),
      note && el("q", {}, name(note)),
    ),
    action("Withdraw gold", { needs: "write", work }),
  );
}

function goldChoices(stored, estimate, { kind, api, go, memory }, next) {
  const { task, gold, picked } = stored;
  const notes = (memory.notes ??= new Map());
  // Ticks that began from other gold would silently undo a colleague's change.
  const about = JSON.stringify([task, gold]);
  if (memory.picking?.about !== about) memory.picking = { about };
  const choosing = (labelOf) => ({
    needs: "write",
    // That gold may have come with a refresh, an instant before the click.
    confirm: (values) =>
      gold != null && [
        "This task has the gold ",
        kind.show(gold),
        stored.note && [", with the note ", el("q", {}, name(stored.note))],
        ". Replace it with ",
        kind.show(labelOf(values)),
        "?",
      ],
    verb: "Replace",
    async work(values) {
      const [label, note] = [labelOf(values), notes.get(task)?.trim() || null];
      await requireSameNote(api, stored, label);
      // Correcting gold does not change how its task was picked.
      await setGold(api, {
        task,
        label,
        seen: gold,
        picked: gold == null ? "chosen" : picked,
        note,
      });
      notes.delete(task);
      memory.picking = null;
      go({ task: next });
      return `The gold of ${task} is now ${kind.text(label)}.`;
    },
  });
  return [
    kind.goldPicker({ task: stored, estimate, gold, choosing, state: memory.picking }),
    can("write") &&
      input("A note to store with the gold", "note", {
        maxlength: 1000,
        placeholder: "Optional",
        "data-value": notes.get(task),
        oninput: ({ target }) => notes.set(task, target.value),
      }),
  ];
}

// Answers that take room to show leave none for the label that there would be without each.
function answersInFull({ estimate, annotations }, stored, { kind, to }) {
  const row = (one) => [
    anchor(to({ view: "annotators", annotator: one.annotator }), name(one.annotator)),
    kind.showAnswer(one.label, stored, estimate),
    kind.effect(one, estimate)[1],
  ];
  return [
    el("h3", {}, "The answers"),
    table(["Annotator", "Said", ">Moved it by"], annotations.map(row)),
  ];
}

function explanation(why, stored, { kind, to }) {
  const { estimate, annotations, classifier, next_cursor: hasMore } = why;
  const effect = (who, said, one) => [
    who,
    said,
    ...kind.effect(one, estimate),
    kind.text(one.label_without) !== kind.text(estimate.label) && kind.show(one.label_without),
  ];
  const effects = annotations.map((one) =>
    effect(
      anchor(to({ view: "annotators", annotator: one.annotator }), name(one.annotator)),
      [kind.show(one.label), one.confidence != null && muted(` (${percent(one.confidence)})`)],
      one,
    ),
  );
  if (classifier) effects.push(effect(`classifier ${classifier.model_version}`, "", classifier));
  if (!effects.length) return !stored.annotations.length && empty("Nobody has answered it.");
  return [
    kind.showAnswer
      ? answersInFull(why, stored, { kind, to })
      : [
          el("h3", {}, "Why “", name(kind.text(estimate.label)), "”"),
          table(["Annotator", "Said", "Moved it by", ">", "Without it"], effects),
        ],
    kind.alsoCounts && footnote(kind.alsoCounts),
    hasMore && footnote(`The first ${annotations.length} answers.`),
  ];
}

function excludedAnswers({ annotations, next_cursor: hasMore }, stored, { project, kind, to }) {
  const counting = new Set(annotations.map((one) => one.annotator));
  // Whom a pool excludes is not told, but shows in a whole explanation.
  const isExcluded = ({ annotator }) =>
    hasMore ? project.excluded_annotators.includes(annotator) : !counting.has(annotator);
  const row = ({ annotator, label }) => [
    anchor(to({ view: "annotators", annotator }), name(annotator)),
    kind.show(label),
  ];
  const rows = stored.annotations.filter(isExcluded).map(row);
  return (
    rows.length > 0 && [
      el("h3", {}, "Not counted, because their annotators are excluded"),
      table(["Excluded annotator", "Said"], rows),
    ]
  );
}

// The task after the chosen one, so that one that was passed over does not keep coming back.
export function taskAfter(chosen, tasks) {
  const at = tasks.indexOf(chosen);
  return tasks[at + 1] ?? tasks.find((one) => one !== chosen) ?? null;
}
