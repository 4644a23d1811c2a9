// An expert labels what the service hands out, and sees nothing of the labels or the annotations.

import { el } from "../core/dom.js";
import { isOpen, whenOpen } from "../core/guard.js";
import { hasSeveral, questionsOf } from "../core/questions.js";
import { can } from "../core/scopes.js";
import { action, submit } from "../core/submit.js";
import { kindOf } from "../kinds/index.js";
import { bar } from "../parts/charts.js";
import { count, keyCap, name, share } from "../parts/format.js";
import { setGold, withdrawGold } from "../parts/gold_writes.js";
import { anchor, card, empty, footnote, inline } from "../parts/layout.js";
import { playOnSpace } from "../parts/media.js";
import { isProved, nextTasks } from "../parts/review_queue.js";

// The `current` task stays until it is answered here. A refresh that swapped it would give the answer
// to a task that was never read. Nor does a refresh renew a lease, or a forgotten tab would hold
// its tasks for ever.
export async function load({ api, project, memory }) {
  const desk = (memory.desk ??= { waiting: [], answers: [] });
  let progress = await api.get("progress");
  if (desk.current || !can("write")) return { desk, progress };
  if (isProved(project, progress) || Date.now() > desk.heldUntil) desk.waiting = [];
  if (!desk.waiting.length) {
    const heldUntil = Date.now() + 1000 * project.lease_seconds;
    const { tasks, more } = await nextTasks(api, project, progress);
    progress = await api.get("progress");
    Object.assign(desk, { waiting: tasks, more, heldUntil });
  }
  const [next] = desk.waiting;
  if (next) {
    const more = await kindFor(next, project).prepare(api.about(next.question), next);
    desk.waiting = desk.waiting.filter((one) => one !== next);
    desk.current = { ...next, ...more, picker: {} };
  }
  return { desk, progress };
}

export const draw = ({ desk, progress }, page) => [
  howMuchIsLeft(desk, progress, page),
  labelling(desk, progress, page),
];

// No accuracy is shown, since its moves would tell the expert how often they agree with the labels.
function howMuchIsLeft({ current, waiting }, progress, { project }) {
  const left = Math.max(progress.forecast.expert_answers, current ? 1 + waiting.length : 0);
  const given = progress.expert_answers;
  const aim =
    !hasSeveral(project) &&
    project.target_accuracy != null &&
    !progress.finished &&
    ` to prove ${share(project.target_accuracy)}`;
  return card(
    "Review",
    {
      wide: true,
      actions: footnote(
        `${count(given)} answered`,
        left > 0 && [`, about ${count(left)} left`, aim],
      ),
    },
    bar(given / (given + left || 1), "good"),
  );
}

function kindFor({ question, classes }, project) {
  const questions = questionsOf(project);
  const asked = questions.find((one) => one.question === question) ?? questions[0];
  return kindOf({ ...asked, classes: classes ?? asked.classes });
}

function labelling(desk, progress, page) {
  const { current } = desk;
  const { choosing, cannotTell, undo } = decisions(desk, page.api);
  const kind = current && kindFor(current, page.project);
  const picker = current && kind.blindPicker({ task: current, choosing, state: current.picker });
  const last = desk.answers.at(-1);
  function onshortcut({ detail: event }) {
    const isCommand = event.ctrlKey || event.metaKey;
    const isUndo = isCommand && !event.shiftKey && event.key.toLowerCase() === "z";
    if (current?.picker.typed && (isOpen() || !isUndo)) return picker.onKey(event);
    if (event.defaultPrevented || playOnSpace(event)) return;
    if (!isUndo && (isCommand || event.key !== "?")) return picker?.onKey(event);
    event.preventDefault();
    if (!isUndo) return current && submit(event, cannotTell);
    // An undo that comes during a save is meant for that answer, and never for the one before it.
    const isEarly = !isOpen();
    whenOpen(() => desk.answers.length && !(isEarly && desk.isUnsaved) && submit(event, undo));
  }
  return card(
    current ? titleOf(current, page.project) : "No task is waiting",
    {
      wide: true,
      subject: true,
      note:
        current && "The labels and the crowd's answers are hidden, so that they cannot sway you.",
      attributes: { "data-shortcuts": true, onshortcut },
    },
    current ? [kind.content(current), picker.controls] : empty(whyNone(desk, progress, page)),
    inline(
      current && action(["Cannot tell", keyCap("?")], cannotTell),
      last && action(["Undo", keyCap("Ctrl+Z")], undo),
      last && footnote(recalled(last, page.project)),
    ),
  );
}

function decisions(desk, api) {
  const { current, answers } = desk;
  const its = (one) => api.about(one.question);
  const writing = (write) => ({
    needs: "write",
    async work(values) {
      desk.isUnsaved = true;
      const outcome = await write(values);
      desk.isUnsaved = false;
      return outcome;
    },
  });
  const moveOn = (error) => {
    if (error.status === 409) desk.current = null;
    throw error;
  };
  const choosing = (labelOf) =>
    writing(async (values) => {
      const label = labelOf(values);
      const reply = await setGold(its(current), { task: current.task, label, seen: null }).catch(
        moveOn,
      );
      desk.current = null;
      // If nothing changed, the gold is another expert's, and not for this one to undo.
      answers.push({ current, label, isTheirs: !reply.changed });
    });
  async function giveUp() {
    await its(current)
      .post("review/cannot-tell", { tasks: [{ task: current.task }] })
      .catch(moveOn);
    answers.push({ current });
    desk.current = null;
  }
  // "Cannot tell" has nothing to withdraw. An answer takes its place.
  async function takeBack() {
    const { current: earlier, label, isTheirs } = answers.at(-1);
    if (isTheirs) {
      answers.pop();
      throw new Error(`someone else gave ${earlier.task} that answer first, so it stays`);
    }
    if (label != null) {
      await withdrawGold(its(earlier), { task: earlier.task, seen: label }).catch((error) => {
        if (error.status === 409) answers.pop();
        throw error;
      });
    }
    answers.pop();
    if (desk.current) desk.waiting.unshift(desk.current);
    desk.current = { ...earlier, picker: {} };
    return label == null && "It counts as “cannot tell” until you answer it.";
  }
  return {
    choosing,
    cannotTell: writing(giveUp),
    undo: writing(takeBack),
  };
}

const titleOf = ({ task, question }, project) => [
  name(task),
  hasSeveral(project) && [" · ", name(question)],
];

const recalled = ({ current, label }, project) =>
  label == null
    ? ["You could not tell ", titleOf(current, project), "."]
    : [
        "You labelled ",
        titleOf(current, project),
        " as ",
        el("b", {}, kindFor(current, project).show(label)),
        ".",
      ];

function whyNone({ more }, progress, { project, to }) {
  if (!can("write")) return "Reviewing needs a key with the write scope.";
  if (isProved(project, progress))
    return [
      hasSeveral(project)
        ? "Every question's target is proved. "
        : `The target of ${share(project.target_accuracy)} is proved. `,
      anchor(to({ view: "releases" }), "Make a release"),
    ];
  return more
    ? "The labels are being worked out again. More tasks may come in a moment."
    : "Nothing needs you now. New tasks will appear here as they come.";
}
