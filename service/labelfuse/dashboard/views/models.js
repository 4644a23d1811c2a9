import { el } from "../core/dom.js";
import { can } from "../core/scopes.js";
import { action } from "../core/submit.js";
import { bar } from "../parts/charts.js";
import { ago, count, muted, name, percent, pill, words } from "../parts/format.js";
import { card, empty, footnote, keyed, table } from "../parts/layout.js";

const JOB_TONES = { running: "accent", succeeded: "good", failed: "bad" };
const ANSWERING_KIND = "auto";
const ENTRIES_SHOWN = 12;

export async function load({ api }) {
  const [{ models }, { jobs }, audit] = await Promise.all([
    api.get("models"),
    api.get("jobs", { limit: ENTRIES_SHOWN }),
    can("admin") && api.whole.get("audit", { limit: ENTRIES_SHOWN }),
  ]);
  return { models, jobs, audit };
}

export const draw = ({ models, jobs, audit }, page) => [
  versions(models, page),
  jobList(jobs, page.api),
  audit && auditLog(audit.entries),
];

function versions(models, { kind: { modelScores }, api }) {
  const isLive = ({ kind, version }) => `${kind} version ${version} is live.`;
  const hasOthers = (one) => models.some((other) => other.kind === one.kind && other !== one);
  async function rollBack({ kind, version }) {
    // The route steps back from whatever is live, and that may have changed since the page loaded.
    const live = (await api.get("")).live_models[kind];
    if (live !== version) throw new Error(`${kind} version ${live} has gone live meanwhile`);
    return isLive(await api.post("models/rollback", { kind }));
  }
  const change = (one) =>
    one.live
      ? hasOthers(one) &&
        action(`Roll back ${one.kind}`, { needs: "admin", work: () => rollBack(one) })
      : action("Make live", {
          needs: "admin",
          look: "quiet",
          work: () => api.post(`models/${one.version}/promote`).then(isLive),
        });
  const row = (one) =>
    keyed(one.version, [
      [el("b", {}, one.kind), ` ${one.version}`],
      one.live
        ? pill(one.kind === ANSWERING_KIND ? "live, gives the labels" : "live", "good")
        : one.held_back && [
            pill("held back", "warn"),
            el("p", { class: "muted reason" }, one.held_back),
          ],
      [
        percent(one.held_out?.accuracy, 1),
        one.held_out && muted(` of ${count(one.held_out.tasks)}`),
      ],
      ...modelScores.map(([field, , written]) =>
        one.held_out?.[field] == null ? "–" : written(one.held_out[field]),
      ),
      one.held_out?.ece.toFixed(3) ?? "–",
      count(one.annotations),
      [
        count(one.gold_tasks),
        one.random_gold_tasks != null && muted(` (${count(one.random_gold_tasks)} random)`),
      ],
      ago(one.created_at),
      change(one),
    ]);
  const rank = (one) => (one.kind === ANSWERING_KIND ? "" : one.kind);
  const ordered = models.toSorted((one, other) => rank(one).localeCompare(rank(other)));
  const retrain = () => api.post("jobs", { kind: "auto" }).then(() => "Retraining is queued.");
  const scores = modelScores.map(([, title]) => `>${title}`);
  const headings = [
    "Version",
    "",
    ">Accuracy",
    ...scores,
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
      actions: action("Retrain", { needs: "admin", look: "primary", work: retrain }),
    },
    models.length
      ? table(headings, ordered.map(row), { stacks: true })
      : empty("No model has been trained yet."),
  );
}

function jobList(jobs, api) {
  const cancel = (job) => api.post(`jobs/${job.id}/cancel`).then(() => "The job is cancelled.");
  const row = (job) =>
    keyed(job.id, [
      [job.kind, job.automatic && muted(" automatic")],
      [
        pill(job.status, JOB_TONES[job.status]),
        job.status === "running" && bar(job.progress),
        job.error && footnote(job.error),
      ],
      ago(job.created_at),
      !job.finished_at &&
        action("Cancel", { needs: "admin", look: "quiet", work: () => cancel(job) }),
    ]);
  return card(
    "Jobs",
    {},
    jobs.length
      ? table(["Kind", "Status", "Queued", ">"], jobs.map(row), { stacks: true })
      : empty("No jobs yet."),
  );
}

function auditLog(entries) {
  const written = (value) =>
    value?.constructor === Object ? JSON.stringify(value) : (value ?? "none");
  const about = ({ annotator, details }) =>
    [
      annotator,
      ...Object.entries(details)
        .filter(([field, value]) => field !== "id" && (value != null || !annotator))
        .map(([field, value]) => `${words(field)} ${written(value)}`),
    ]
      .filter(Boolean)
      .join(", ");
  const row = (one) => [one.action, name(about(one)), name(one.key_name), ago(one.recorded_at)];
  return card(
    "Admin actions",
    {},
    entries.length
      ? table(["Action", "", "Key", "When"], entries.map(row), { stacks: true })
      : empty("None yet."),
  );
}
