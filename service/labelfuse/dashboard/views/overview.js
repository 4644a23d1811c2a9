import { el } from "../core/dom.js";
import { hasSeveral, questionsOf } from "../core/questions.js";
import { action } from "../core/submit.js";
import { labelsByQuestion } from "../parts/by_question.js";
import { bar, legend, reliabilityPlot, statusBar } from "../parts/charts.js";
import {
  ago,
  count,
  counted,
  muted,
  name,
  percent,
  pill,
  range,
  share,
  STATUS_TONES,
  words,
} from "../parts/format.js";
import { headlines } from "../parts/headlines.js";
import { anchor, banner, card, empty, figures, table } from "../parts/layout.js";
import { machines } from "../parts/machines.js";
import { breakdownChooser, groupName, metadataKeys } from "../parts/metadata.js";
import { targets } from "../parts/targets.js";

export async function load({ api, project, place, memory }) {
  const progress = await api.get("progress");
  // Tasks that have just come are not counted yet.
  const first = () => api.about(questionsOf(project)[0].question).get("tasks", { limit: 1 });
  if (!progress.tasks) return { progress, isEmpty: !(await first()).tasks.length };
  if (hasSeveral(project)) return { progress };
  const [report, { jobs }, keys, breakdown] = await Promise.all([
    api.maybe("report"),
    api.get("jobs"),
    metadataKeys(api, memory),
    place.by && api.orRefusal("progress/breakdown", { by: place.by }),
  ]);
  return { progress, report, jobs, keys, breakdown };
}

export function draw(data, page) {
  const { progress, report, jobs } = data;
  const { project, to } = page;
  if (data.isEmpty) return [inStep(progress, page), noTasks(page), targets(page)];
  if (!progress.tasks) return card("Progress", {}, empty("The tasks are being counted."));
  const top = [
    headlines(progress, page),
    inStep(progress, page),
    progress.drift.reasons.map((reason) => banner("bad", `Drift: ${reason}.`)),
    progress.warnings.map((warning) => banner("warn", warning)),
  ];
  if (hasSeveral(project)) return [top, questions(progress, page), targets(page)];
  return [
    top,
    progress.doubted > 0 &&
      banner(
        "warn",
        anchor(
          to({ view: "kept" }),
          `The live model doubts ${counted(progress.doubted, "kept label")}.`,
        ),
      ),
    report?.caveats.map((caveat) => banner("", caveat)),
    statuses(data, page),
    targets(page),
    totals(progress, report, page),
    reliability(progress, jobs, page),
    agreement(report, page),
    report?.machines.length > 0 && machines(report),
  ];
}

const inStep = ({ connection }, { to }) =>
  connection &&
  banner(
    connection.last_error ? "bad" : "",
    anchor(to({ view: "connection" }), "Label Studio"),
    connection.in_step_at
      ? [" was last in step ", ago(connection.in_step_at), "."]
      : " has not been in step yet.",
  );

const noTasks = ({ to }) =>
  card(
    "This project has no tasks yet",
    { wide: true },
    el(
      "p",
      {},
      anchor(to({ view: "upload" }), "Upload a file"),
      " of annotations, ",
      anchor(to({ view: "connection" }), "connect Label Studio"),
      ", or ",
      anchor(to({ view: "keys" }), "make a key"),
      " with which a platform can post them as they come. ",
      anchor("../docs", "The API's pages"),
      " show every route.",
    ),
  );

const questions = (progress, page) =>
  card(
    "Progress",
    {
      wide: true,
      note: "A task is done when all its required questions are. Choose one to see its details.",
      actions: !progress.caught_up && pill("catching up"),
    },
    statusBar(progress.statuses),
    statusLegend(progress.statuses),
    labelsByQuestion(progress, page),
  );

const statusLegend = (statuses, byGold = 0) =>
  legend(
    Object.entries(statuses).map(([status, tasks]) => [
      STATUS_TONES[status],
      [
        el("b", {}, count(tasks)),
        ` ${words(status)}`,
        status === "done" && byGold > 0 && muted(`, ${count(byGold)} of them by gold`),
      ],
    ]),
  );

function totals(progress, report, { project, to }) {
  const { annotations, done_labels: right, cannot_tell: unclear } = progress;
  const flagged =
    report && anchor(to({ view: "annotators" }), `${count(report.flagged_annotators)} flagged`);
  return figures(
    [
      progress.annotations_saved < 0 ? "Annotations overspent" : "Annotations saved",
      count(Math.abs(progress.annotations_saved)),
      `against ${progress.saved_against} a task; ${count(annotations)} bought`,
    ],
    [
      "Done and right",
      percent(right?.estimate),
      right
        ? `about ${range([right.low, right.high])}, of those without gold`
        : "known once an expert has reviewed some",
    ],
    [
      "Expert answers",
      count(progress.expert_answers),
      unclear ? `${count(unclear)} “cannot tell”, counted as wrong` : "to tasks that were drawn",
    ],
    [
      "Annotators",
      report ? count(report.annotators) : "–",
      [flagged ?? "the report is being made", project.pool && `; in pool ${project.pool}`],
    ],
  );
}

function statuses({ progress, breakdown, keys }, { project, kind, place, to }) {
  const { min_annotations: least, max_annotations: most } = project;
  const written = progress.bar === project.target_confidence ? share : (value) => percent(value, 1);
  const rule =
    progress.bar == null
      ? "The review has shown that no confidence is enough, so only gold makes a task done. "
      : `A task is done at ${written(progress.bar)} confidence, with at least ${counted(least, "annotation")}. `;
  return card(
    "Progress",
    {
      wide: true,
      note: [
        rule,
        ![null, project.target_confidence].includes(progress.bar) &&
          "The expert's answers have moved that bar from the target. ",
        most && `An open task goes to an expert after at most ${counted(most, "annotation")}. `,
        kind.rightMeans(project),
      ],
      actions: [
        !progress.caught_up && pill("catching up"),
        breakdownChooser(keys, place.by, (by) => to({ by })),
      ],
    },
    statusBar(progress.statuses),
    statusLegend(progress.statuses, progress.gold_tasks),
    breakdown && groups(breakdown, place.by),
  );
}

function groups({ groups, refusal }, by) {
  if (refusal) return banner("bad", refusal);
  const row = ({ value, tasks, statuses }) => [
    groupName(value),
    count(tasks),
    statusBar(statuses),
    percent(statuses.done / tasks),
  ];
  return [
    el("h3", {}, "By ", name(by)),
    table(["Value", ">Tasks", "Statuses", ">Done"], groups.map(row)),
  ];
}

function reliability(progress, jobs, { project, api }) {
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
      actions: action(isRunning ? "Evaluating…" : "Evaluate", {
        needs: "admin",
        work: start,
        disabled: isRunning,
      }),
    },
    evaluations[0]?.error && banner("warn", evaluations[0].error),
    series.length
      ? reliabilityPlot(series, project.target_confidence)
      : empty("Review some tasks, and evaluate."),
  );
}

function agreement(report, { kind, to }) {
  if (!report) return card("Agreement", {}, empty("The report is being made."));
  const note =
    report.alpha == null
      ? `There is no Krippendorff's α: ${report.why_no_alpha}.`
      : `Krippendorff's α is ${report.alpha.toFixed(2)}, and two answers to a task ${kind.agreeing(percent(report.agreement))}.`;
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
      anchor(to({ view: "task", task: one.task }), name(one.task)),
      kind.show(one.gold),
      [kind.show(one.crowd), muted(` (${one.against} of ${one.annotations})`)],
    ]);
  return card(
    "Agreement",
    { note },
    pairs.length > 0 && table(["Most confused", "Share of disagreement", ">"], pairs),
    report.gold_tasks > 0 &&
      empty(
        `The crowd contradicts ${count(report.contradicted_gold)} of ${count(report.gold_tasks)} gold labels.`,
      ),
    doubted.length > 0 && table(["Gold in doubt", "Gold says", "The crowd says"], doubted),
  );
}
