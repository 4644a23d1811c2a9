import { route } from "../core/api.js";
import { el } from "../core/dom.js";
import { hasSeveral } from "../core/questions.js";
import { action, form } from "../core/submit.js";
import { labelsByQuestion } from "../parts/by_question.js";
import { bar, statusBar } from "../parts/charts.js";
import { download, tableDownloads } from "../parts/download.js";
import { chooser, input, select, SHORT_NAME } from "../parts/fields.js";
import {
  ago,
  capital,
  count,
  counted,
  muted,
  name,
  percent,
  proved,
  statusPill,
  words,
} from "../parts/format.js";
import {
  anchor,
  banner,
  card,
  empty,
  facts,
  inline,
  keyed,
  paging,
  table,
} from "../parts/layout.js";

const PAGE = 100;

export async function load({ api, project, place, pin, memory }) {
  const { releases } = await api.get("releases");
  const wanted = place.release ?? releases[0]?.name;
  const [chosen, other] = [wanted, place.since].map((name) =>
    releases.find((one) => one.name === name),
  );
  pin({ release: wanted });
  return {
    releases,
    chosen,
    difference:
      chosen &&
      other &&
      !hasSeveral(project) &&
      (await compare(chosen, other, place.cursor, api, memory)),
  };
}

// It reads both releases whole, so a refresh does not repeat it.
async function compare(chosen, other, cursor, api, memory) {
  const asked = JSON.stringify([chosen, other, cursor]);
  if (memory.compared?.asked !== asked) {
    const query = { since: other.name, cursor, limit: PAGE };
    memory.compared = {
      asked,
      ...(await api.get(route`releases/${chosen.name}/difference`, query)),
    };
  }
  return memory.compared;
}

export function draw({ releases, chosen, difference }, page) {
  const { release } = page.place;
  return [
    making(page),
    el(
      "div",
      { class: chosen ? "column" : "column wide" },
      list(releases, chosen, page),
      chosen && releases.length > 1 && comparison(releases, difference, page),
    ),
    chosen
      ? details(chosen, page)
      : release &&
        card("Not found", { wide: true }, empty("There is no release ", name(release), ".")),
  ];
}

function making({ api, place, go }) {
  async function work(values) {
    const [name, status, note] = ["name", "status", "note"].map(
      (field) => values.get(field).trim() || null,
    );
    const release = await api.post("releases", { name, status, note }, { takesLong: true });
    go({ release: release.name });
    return `Release ${release.name} holds ${counted(release.tasks, "task")}.`;
  }
  return card(
    "Make a release",
    {
      wide: true,
      note: [
        "A release freezes the present labels under a name, so that you can hand them over and get them again.",
        place.question && " One made here holds only this question.",
      ],
    },
    form(
      "Make release",
      { needs: "admin", look: "primary", work },
      input("Name", "name", { ...SHORT_NAME, placeholder: "v1" }),
      select("With", "status", [
        ["", "All tasks"],
        ["done", "Only the done tasks"],
      ]),
      input("Note", "note", { maxlength: 1000, placeholder: "Optional", look: "grows" }),
    ),
  );
}

function list(releases, chosen, { to }) {
  const row = (one) =>
    keyed(one.name, [
      anchor(to({ release: one.name }), name(one.name), one === chosen),
      count(one.tasks),
      one.questions ? "–" : count(one.statuses.done ?? 0),
      count(one.gold_tasks),
      one.accuracy ? `≥${proved(one.accuracy.low)}` : "–",
      ago(one.created_at),
    ]);
  return card(
    "Releases",
    {},
    releases.length
      ? table(["Name", ">Tasks", ">Done", ">Gold", ">Proved", "Made"], releases.map(row))
      : empty("None has been made yet."),
  );
}

function details(release, page) {
  const { project, kind, api, place, to, go } = page;
  const path = route`releases/${release.name}`;
  const fileName = `${project.name}-${release.name}`;
  const saved = release.annotations_saved;
  const remove = action("Delete", {
    needs: "admin",
    look: "quiet",
    confirm: `Delete ${place.question ? "this question's part of " : ""}release ${release.name} for good? Its labels cannot be made again.`,
    async work() {
      await api.remove(path);
      go({});
      return `Release ${release.name} is deleted.`;
    },
  });
  const listed = (counts, text) =>
    Object.entries(counts)
      .filter(([, value]) => value)
      .map(text)
      .join(", ");
  const ofFirst = release.questions && { question: Object.keys(release.questions)[0] };
  const classRow = ([label, { tasks, mean_confidence: sure }]) => [
    name(label),
    count(tasks),
    bar(tasks / (release.tasks || 1)),
    percent(sure),
  ];
  return card(
    name(release.name),
    {
      subject: true,
      note: release.note && name(release.note),
      actions: [
        anchor(to({ view: "spot-checks", release: release.name, ...ofFirst }), "Spot-check it"),
        remove,
      ],
    },
    release.questions ? labelsByQuestion(release, page) : proof(release),
    inline(
      download("Quality report", `${fileName}-report.html`, () => api.file(`${path}/report`)),
      tableDownloads(api, `${path}/labels`, fileName),
    ),
    release.ranked_items > 0 &&
      inline(
        `Its ranking of ${counted(release.ranked_items, "item")}:`,
        tableDownloads(api, `${path}/ranking`, `${fileName}-ranking`),
      ),
    release.warnings.map((warning) =>
      banner("", "When it was made, the project warned: ", el("q", {}, warning)),
    ),
    release.deleted_tasks > 0 &&
      banner(
        "warn",
        `It has lost ${counted(release.deleted_tasks, "deleted task")} since it was made.`,
      ),
    !release.questions && statusBar(release.statuses),
    !release.questions &&
      facts([
        [
          "Tasks",
          listed(release.statuses, ([status, tasks]) => `${count(tasks)} ${words(status)}`) ||
            "none",
        ],
        release.left_out > 0 && ["Left out", `${count(release.left_out)} with another status`],
        [
          "Annotations",
          `${count(release.annotations)} bought, ${count(Math.abs(saved))} ${saved < 0 ? "overspent" : "saved"} against ${release.saved_against} a task`,
        ],
        ["Agreement", percent(release.agreement)],
        [
          "Models",
          listed(release.live_models, ([kind, version]) => `${kind} ${version}`) || "none trained",
        ],
      ]),
    kind.nouns &&
      table(
        [capital(kind.nouns[0]), ">Tasks", "Share", ">Mean confidence"],
        Object.entries(release.classes).map(classRow),
      ),
  );
}

const proof = ({ accuracy, expert_answers: answers }) =>
  accuracy
    ? banner(
        "good",
        el("b", {}, `At least ${proved(accuracy.low)} of these labels are right`),
        `, at 95% confidence, by ${counted(answers, "expert answer")}. `,
        accuracy.low < 1 && `It is probably about ${percent(accuracy.estimate, 1)}.`,
      )
    : banner("", "No accuracy had been proved when this release was made.");

function comparison(releases, difference, page) {
  if (hasSeveral(page.project))
    return card("Difference", { note: "Choose a question above to compare two releases." });
  const { release, since } = page.place;
  const others = releases.filter((one) => one.name !== release).map((one) => [one.name, one.name]);
  const actions = chooser("Compare with", since, [["", "Choose…"], ...others], (since) =>
    page.to({ release, since }),
  );
  if (!difference) return card("Difference", { actions, note: `See what ${release} changed.` });
  const { counts, differences, next_cursor: nextCursor } = difference;
  const side = (label, status) =>
    label == null ? muted("not in it") : [page.kind.show(label), " ", statusPill(status)];
  const row = (one) => [
    anchor(page.to({ view: "task", task: one.task }), name(one.task)),
    side(one.previous_label, one.previous_status),
    side(one.label, one.status),
  ];
  const note =
    counts &&
    `${count(counts.added)} added, ${count(counts.removed)} removed, ${count(counts.relabelled)} relabelled, ${count(counts.status_changed)} with only a new status and ${count(counts.unchanged)} unchanged.`;
  return card(
    "Difference",
    { actions, note },
    differences.length
      ? table(["Task", `In ${since}`, `In ${release}`], differences.map(row), { stacks: true })
      : empty("They have the same labels and statuses."),
    paging(page, nextCursor),
  );
}
