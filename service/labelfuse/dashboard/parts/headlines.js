// The three things to know about a campaign: how right, how far and what next.

import { el } from "../core/dom.js";
import { hasSeveral, questionsOf } from "../core/questions.js";
import { count, counted, percent, proved, share } from "./format.js";
import { anchor, figures } from "./layout.js";
import { isProved } from "./review_queue.js";

export const headlines = (progress, page) =>
  figures(
    (hasSeveral(page.project) ? leastRight : howRight)(progress, page),
    howFar(progress, page),
    whatNext(progress, page),
  );

const lines = (...parts) =>
  parts.filter(Boolean).map((part) => el("span", { class: "line" }, part));

function howRight({ accuracy, expert_answers: answers }, { project }) {
  const target =
    project.target_accuracy != null && `The target is ${share(project.target_accuracy)}.`;
  if (!accuracy)
    return ["How right", "Not known yet", lines("An expert's review will show it.", target)];
  return [
    "How right",
    `At least ${proved(accuracy.low)}`,
    lines(
      `Proved for all labels at 95% confidence, by ${counted(answers, "expert answer")}.`,
      accuracy.low < 1 && `It is probably about ${percent(accuracy.estimate, 1)}.`,
      target,
    ),
  ];
}

// An accuracy belongs to one question, so the whole can only name its weakest.
function leastRight({ questions }, { project }) {
  const lows = questionsOf(project).map((one) => questions[one.question]?.accuracy?.low);
  const known = lows.filter((one) => one != null).length;
  if (known < lows.length)
    return [
      "How right",
      "Not known yet",
      lines(`An expert's review has shown it for ${known} of ${lows.length} questions.`),
    ];
  return [
    "How right",
    `At least ${proved(Math.min(...lows))}`,
    lines("This is the lowest of the questions' bounds, each proved at 95% confidence."),
  ];
}

function howFar({ tasks, statuses, spent }, { project: { budget } }) {
  return [
    "How far",
    // Rounded down, so that 100% means all.
    tasks ? `${Math.floor((100 * statuses.done) / tasks)}% done` : "–",
    lines(
      `${count(statuses.done)} of ${count(tasks)} tasks are done.`,
      budget == null
        ? `${counted(spent, "annotation")} bought, with no budget.`
        : `${counted(spent, "annotation")} bought, of a budget of ${count(budget)}.`,
    ),
  ];
}

function whatNext(progress, { project, to }) {
  const { forecast, statuses, is_budget_spent: isSpent, finished } = progress;
  const release = anchor(to({ view: "releases" }), "Make a release");
  if (isProved(project, progress))
    return ["What next", "Finished", lines("The target is proved.", release)];
  const isOpen = statuses.needs_annotations > 0;
  const needsCrowd = isOpen && !isSpent;
  const needsExpert = forecast.expert_answers > 0 || statuses.needs_expert > 0;
  const rest = finished ? "Finished" : "Wait";
  const crowd = needsExpert ? "Annotate and review" : "Annotate";
  return [
    "What next",
    needsCrowd ? crowd : needsExpert ? "Review" : rest,
    lines(
      needsCrowd && `About ${counted(forecast.annotations, "more annotation")} from the crowd.`,
      isOpen &&
        isSpent &&
        `The budget is spent, with ${counted(statuses.needs_annotations, "task")} open.`,
      !isOpen && "The crowd is asked for nothing more.",
      forecast.expert_answers > 0 &&
        `About ${counted(forecast.expert_answers, "more answer")} from an expert.`,
      needsExpert ? anchor(to({ view: "review" }), "Start reviewing") : finished && release,
    ),
  ];
}
