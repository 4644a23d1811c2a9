import { bar, legend, reliabilityPlot, stackedBar } from "../charts.js";
import {
  action,
  ago,
  card,
  count,
  el,
  empty,
  muted,
  name,
  percent,
  pill,
  range,
  table,
  words,
} from "../dom.js";
import { machines } from "./machines.js";

export const TONES = { done: "good", needs_annotations: "accent", needs_expert: "warn" };

export default async function overview({ project, api, to }) {
  const [progress, report, { jobs }] = await Promise.all([
    api.get("progress"),
    api.maybe("report"),
    api.get("jobs"),
  ]);
  const banner = (tone, text) => el("p", { class: `banner wide ${tone}` }, text);
  return [
    progress.drift.reasons.map((reason) => banner("bad", `Drift: ${reason}.`)),
    progress.warnings.map((warning) => banner("warn", warning)),
    progress.gold_needed > 0 &&
      progress.tasks > 0 &&
      banner("", el("a", { href: to({ view: "gold" }) }, "Label a random batch to check them")),
    report?.caveats.map((caveat) => banner("", caveat)),
    figures(progress, report, to),
    statuses(project, progress),
    reliability(project, progress, jobs, api),
    agreement(report, to),
    report?.machines.length > 0 && machines(report),
  ];
}

function figures(progress, report, to) {
  const figure = (title, value, note) =>
    el(
      "div",
      { class: "card figure" },
      el("h2", {}, title),
      el("strong", {}, value),
      el("p", { class: "muted" }, note),
    );
  const { tasks, annotations, done_accuracy: right } = progress;
  const flagged =
    report &&
    el("a", { href: to({ view: "annotators" }) }, `${count(report.flagged_annotators)} flagged`);
  return el(
    "div",
    { class: "figures wide" },
    figure(
      "Done",
      percent(tasks ? progress.statuses.done / tasks : null),
      `${count(progress.statuses.done)} of ${count(tasks)} tasks`,
    ),
    figure(
      "Annotations saved",
      count(progress.annotations_saved),
      `against ${progress.saved_against} a task; ${count(annotations)} bought`,
    ),
    figure(
      "Done and right",
      percent(right?.value),
      right
        ? `${range(right)}, on ${count(right.answers)} gold checks`
        : "known once random gold follows a training",
    ),
    figure(
      "Annotators",
      report ? count(report.annotators) : "–",
      flagged ?? "the report is being made",
    ),
  );
}

function statuses(project, progress) {
  const { min_annotations: least, max_annotations: most } = project;
  const rule = `A task is done at ${percent(project.target_confidence, 1)} confidence, with at least ${least} annotation${least > 1 ? "s" : ""}`;
  const parts = Object.entries(progress.statuses);
  return card(
    "Progress",
    {
      wide: true,
      note: most ? `${rule}, and goes to an expert after ${most}.` : `${rule}.`,
      actions: !progress.caught_up && pill("catching up"),
    },
    stackedBar(parts.map(([status, tasks]) => [TONES[status], tasks])),
    legend(
      parts.map(([status, tasks]) => [
        TONES[status],
        [
          el("b", {}, count(tasks)),
          ` ${words(status)}`,
          status === "done" &&
            progress.gold_tasks > 0 &&
            muted(`, ${count(progress.gold_tasks)} of them by gold`),
        ],
      ]),
    ),
  );
}

function reliability(project, progress, jobs, api) {
  const evaluations = jobs.filter((job) => job.kind === "evaluate");
  const last = evaluations.find((job) => job.result);
  const isRunning = evaluations.some((job) => !job.finished_at);
  const evaluation = last?.result.evaluation;
  const auto = evaluation?.methods.find((one) => one.method === "auto");
  const series = [
    auto && {
      tone: "accent",
      bins: auto.reliability,
      title: [
        `cross-validated on ${count(evaluation.gold_tasks)} gold tasks, `,
        ago(last.finished_at),
      ],
    },
    progress.reliability.length && {
      tone: "good",
      bins: progress.reliability,
      title: "live, on random gold that came after training",
    },
  ].filter(Boolean);
  const start = () =>
    api.post("jobs", { kind: "evaluate" }).then(() => "The evaluation is queued.");
  return card(
    "Reliability",
    {
      note: "Probabilities are honest where the dots lie on the diagonal.",
      actions: action(isRunning ? "Evaluating…" : "Evaluate", start, { disabled: isRunning }),
    },
    evaluations[0]?.error && el("p", { class: "banner warn" }, evaluations[0].error),
    series.length
      ? reliabilityPlot(series, project.target_confidence)
      : empty("Add random gold for some annotated tasks, and evaluate."),
  );
}

function agreement(report, to) {
  if (!report) return card("Agreement", {}, empty("The report is being made."));
  const note =
    report.alpha == null
      ? `There is no Krippendorff's α: ${report.why_no_alpha}.`
      : `Krippendorff's α is ${report.alpha.toFixed(2)}, and two answers to a task agree ${percent(report.agreement)} of the time.`;
  const pairs = report.confused_classes
    .slice(0, 4)
    .map(({ classes: [one, other], share }) => [
      [name(one), muted(" and "), name(other)],
      bar(share),
      percent(share),
    ]);
  const doubted = report.doubted_gold
    .slice(0, 4)
    .map((one) => [
      el("a", { href: to({ view: "disputes", task: one.task }) }, name(one.task)),
      name(one.gold),
      [name(one.crowd), muted(`, ${one.against} of ${one.annotations}`)],
    ]);
  return card(
    "Agreement",
    { note },
    pairs.length > 0 && table(["Most confused", "Share of disagreement", ">"], pairs),
    doubted.length
      ? table(["Gold in doubt", "Gold says", "The crowd says"], doubted)
      : empty("The crowd contradicts none of the gold."),
  );
}
