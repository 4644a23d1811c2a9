import { bar } from "../charts.js";
import { action, ago, card, count, el, empty, muted, name, percent, pill, table } from "../dom.js";

const JOB_TONES = { running: "accent", succeeded: "good", failed: "bad" };

export default async function models({ api }) {
  const [{ models }, { jobs }, audit] = await Promise.all([
    api.get("models"),
    api.get("jobs", { limit: 12 }),
    api.maybe("audit", { limit: 12 }),
  ]);
  return [versions(models, api), jobList(jobs, api), audit && auditLog(audit.entries)];
}

function versions(models, api) {
  const isLive = ({ kind, version }) => `${kind} version ${version} is live.`;
  const hasEarlier = (one) => models.some((other) => other.kind === one.kind && other !== one);
  const row = (one) => [
    el("b", {}, count(one.version)),
    one.kind,
    one.live
      ? pill("live", "good")
      : one.held_back && [
          pill("held back", "warn"),
          el("p", { class: "muted reason" }, one.held_back),
        ],
    [percent(one.held_out?.accuracy, 1), one.held_out && muted(` of ${count(one.held_out.tasks)}`)],
    one.held_out?.ece.toFixed(3) ?? "–",
    count(one.annotations),
    [
      count(one.gold_tasks),
      one.random_gold_tasks != null && muted(` (${count(one.random_gold_tasks)} random)`),
    ],
    ago(one.created_at),
    one.live
      ? hasEarlier(one) &&
        action("Roll back", () => api.post("models/rollback", { kind: one.kind }).then(isLive))
      : action("Make live", () => api.post(`models/${one.version}/promote`).then(isLive), {
          class: "quiet",
        }),
  ];
  const retrain = () => api.post("jobs", { kind: "auto" }).then(() => "Retraining is queued.");
  const headings = [
    "Version",
    "Kind",
    "",
    ">Accuracy",
    ">ECE",
    ">Annotations",
    ">Gold",
    "Trained",
    ">",
  ];
  return card(
    "Models",
    {
      wide: true,
      note: "Scores are on held-out random gold. A version that looks worse is held back.",
      actions: action("Retrain", retrain, { class: "primary" }),
    },
    models.length ? table(headings, models.map(row)) : empty("No model has been trained yet."),
  );
}

function jobList(jobs, api) {
  const cancel = (job) => api.post(`jobs/${job.id}/cancel`).then(() => "The job is cancelled.");
  const row = (job) => [
    [job.kind, job.automatic && muted(" automatic")],
    [
      pill(job.status, JOB_TONES[job.status]),
      job.status === "running" && bar(job.progress),
      job.error && el("p", { class: "muted" }, job.error),
    ],
    ago(job.created_at),
    !job.finished_at && action("Cancel", () => cancel(job), { class: "quiet" }),
  ];
  return card(
    "Jobs",
    {},
    jobs.length ? table(["Kind", "Status", "Queued", ">"], jobs.map(row)) : empty("No jobs yet."),
  );
}

function auditLog(entries) {
  const about = ({ annotator, details }) =>
    annotator ??
    Object.entries(details)
      .filter(([field]) => field !== "id")
      .map((pair) => pair.join(" "))
      .join(", ");
  const row = (one) => [one.action, name(about(one)), name(one.key_name), ago(one.recorded_at)];
  return card(
    "Admin actions",
    {},
    entries.length ? table(["Action", "", "Key", "When"], entries.map(row)) : empty("None yet."),
  );
}
