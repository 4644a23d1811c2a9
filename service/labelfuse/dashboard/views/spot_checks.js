import { redraw } from "../core/page.js";
import { action, form } from "../core/submit.js";
import { bar } from "../parts/charts.js";
import { input, select } from "../parts/fields.js";
import { ago, count, counted } from "../parts/format.js";
import { anchor, card, empty, inline, keyed, table } from "../parts/layout.js";
import { answeredText, coverage } from "../parts/spot_check.js";

export async function load({ api }) {
  const [{ spot_checks: checks }, { releases }] = await Promise.all([
    api.get("spot-checks"),
    api.get("releases"),
  ]);
  return { checks, releases };
}

export const draw = ({ checks, releases }, page) => [
  drawing(releases, page),
  list(checks, releases, page),
];

function drawing(releases, { api, place, memory }) {
  function covering(values) {
    const [kind, release] = values.get("covers").split(" ");
    return { release, status: kind === "done" ? kind : null };
  }
  const widthOf = (values) => values.get("width") / 100;
  async function confirm(values) {
    if (!values.has("width")) return null;
    const plan = await api.get("spot-checks/size", { width: widthOf(values), ...covering(values) });
    return `That width needs about ${count(plan.size)} of the ${count(plan.population)} tasks. Draw them?`;
  }
  async function work(values) {
    const amount = values.has("width")
      ? { width: widthOf(values) }
      : { size: Number(values.get("size")) };
    const check = await api.post(
      "spot-checks",
      { ...amount, ...covering(values) },
      { takesLong: true },
    );
    return `Drew ${counted(check.size, "task")} for the Review screen.`;
  }
  const covers = [
    ["all", "All tasks"],
    ["done", "Only the done tasks"],
    ...releases.map((one) => [`release ${one.name}`, `Release ${one.name}`]),
  ];
  function onchange({ target }) {
    memory.measure = target.value;
    redraw();
  }
  return card(
    "Draw a spot check",
    {
      wide: true,
      note: "An expert labels a sample blind, on the Review screen. That measures the labels as they are now, whether or not the model is right.",
    },
    form(
      "Draw",
      { needs: "admin", look: "primary", confirm, work },
      select("Of", "covers", covers, {
        required: true,
        "data-value": place.release ? `release ${place.release}` : "all",
      }),
      select(
        "Sized by",
        "measure",
        [
          ["size", "A number of tasks"],
          ["width", "A wanted width"],
        ],
        { onchange },
      ),
      memory.measure === "width"
        ? input("Width of the interval, in points", "width", {
            type: "number",
            min: 0.1,
            max: 99,
            step: "any",
            value: 10,
            required: true,
          })
        : input("Tasks", "size", { type: "number", min: 1, max: 5000, value: 200, required: true }),
    ),
  );
}

// A release's quality report takes its own check, or else one of the project's.
function whatIsLost(check, checks, releases) {
  const isOwn = (one, { name }) => one.answered > 0 && one.release === name && !one.release_deleted;
  const mayUse = (release) =>
    check.release
      ? isOwn(check, release)
      : check.answered > 0 && !checks.some((one) => isOwn(one, release));
  const names = releases.filter(mayUse).map((one) => one.name);
  return (
    names.length > 0 &&
    ` The quality report of release ${names.join(", ")} can no longer give the accuracy that it measured.`
  );
}

function list(checks, releases, { api, to }) {
  const remove = (check) =>
    action("Delete", {
      needs: "admin",
      look: "quiet",
      confirm: [
        `Delete this spot check of ${coverage(check)}? Its answers stay as gold, but its findings go.`,
        whatIsLost(check, checks, releases),
      ],
      work: () => api.remove(`spot-checks/${check.id}`).then(() => "The spot check is deleted."),
    });
  const row = (check) =>
    keyed(check.id, [
      coverage(check),
      ago(check.created_at),
      [answeredText(check), bar(check.answered / check.size, "good")],
      inline(
        check.answered < check.size && anchor(to({ view: "review" }), "Review"),
        anchor(to({ view: "findings", check: check.id }), "Findings"),
        remove(check),
      ),
    ]);
  return card(
    "Spot checks",
    { wide: true },
    checks.length
      ? table(["Covers", "Drawn", "Sample", ">"], checks.map(row), { stacks: true })
      : empty("None has been drawn yet."),
  );
}
