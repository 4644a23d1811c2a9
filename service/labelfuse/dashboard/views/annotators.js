import { confusionMatrix, intervalBar } from "../charts.js";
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

const PAGE = 100;

export default async function annotators({ place, api, to, pin }) {
  const read = (query) => api.maybe("report/annotators", { limit: PAGE, ...query });
  const page = await read({ cursor: place.cursor });
  if (!page) return card("Annotators", {}, empty("The report is being made."));
  const flagged = place.cursor ? [] : (await read({ standing: "flagged" })).reports;
  const rows = [
    ...new Map([...flagged, ...page.reports].map((one) => [one.annotator, one])).values(),
  ];
  const chosen = place.annotator
    ? (await read({ annotator: place.annotator }))?.reports[0]
    : rows[0];
  if (chosen) pin({ annotator: chosen.annotator, cursor: place.cursor });
  const link = (annotator) => to({ annotator, cursor: place.cursor });

  const row = (one) => [
    el(
      "a",
      { href: link(one.annotator), "aria-current": one.annotator === chosen?.annotator && "true" },
      name(one.annotator),
    ),
    count(one.annotations),
    one.estimated_accuracy && intervalBar(one.estimated_accuracy),
    percent(one.estimated_accuracy?.value),
    standing(one),
  ];
  const paging = [
    place.cursor && el("a", { href: to({}) }, "First page"),
    page.next_cursor && el("a", { href: to({ cursor: page.next_cursor }) }, "Next page"),
  ];
  return [
    card(
      "Annotators",
      { note: ["Flagged ones come first. As of ", ago(page.made_at), "."], actions: finder(link) },
      rows.length
        ? table(["Annotator", ">Answers", "Accuracy", ">", "Standing"], rows.map(row))
        : empty("Nobody has answered yet."),
      el("div", { class: "actions" }, paging),
    ),
    chosen
      ? details(chosen, api)
      : place.annotator &&
        card("Not found", {}, empty("There is no annotator ", name(place.annotator), ".")),
  ];
}

export function finder(link) {
  const field = el("input", {
    type: "search",
    placeholder: "Find by id",
    "aria-label": "Find by id",
    required: true,
    maxlength: 256,
    pattern: ".*\\S.*",
  });
  function onsubmit(event) {
    event.preventDefault();
    location.hash = link(field.value);
  }
  return el("form", { onsubmit }, field);
}

function standing(one) {
  const flags = one.flags.map((flag) => pill(words(flag.kind), "bad"));
  return [
    one.machine && pill("model", "accent"),
    one.excluded && pill("excluded", "warn"),
    flags.length ? flags : pill(one.standing, one.standing === "ok" ? "good" : ""),
  ];
}

function details(one, api) {
  const { annotator, confidence } = one;
  const accuracy = (value) =>
    value
      ? [el("b", {}, percent(value.value)), muted(` ${range(value)}, on ${count(value.answers)}`)]
      : "–";
  const facts = [
    ["On random gold", accuracy(one.gold_accuracy)],
    ["Estimated", accuracy(one.estimated_accuracy)],
    ["Agrees with others", percent(one.agreement)],
    ["Median time", one.median_seconds == null ? "–" : `${one.median_seconds.toFixed(1)} s`],
    [
      "Stated confidence",
      confidence
        ? [
            confidence.verdict,
            muted(
              `: says ${percent(confidence.stated)}, is right ${percent(confidence.accuracy.value)}`,
            ),
          ]
        : "–",
    ],
  ];
  async function toggle() {
    const { tasks } = await api.post(`annotators/${one.excluded ? "include" : "exclude"}`, {
      annotator,
    });
    return `${count(tasks)} tasks are being worked out again.`;
  }
  return card(
    name(annotator),
    {
      note: `${count(one.annotations)} answers`,
      actions: action(one.excluded ? "Include again" : "Exclude", toggle),
    },
    one.standing === "unknown" &&
      el("p", { class: "banner" }, "Too few of their answers can be checked to judge them yet."),
    one.flags.map((flag) =>
      el("p", { class: "banner bad" }, el("b", {}, `${words(flag.kind)}: `), `${flag.reason}.`),
    ),
    el(
      "dl",
      {},
      facts.map(([term, value]) => [el("dt", {}, term), el("dd", {}, value)]),
    ),
    one.estimated_accuracy && [
      el("h3", {}, "Against gold, or else the others"),
      confusionMatrix(one.confusion),
    ],
  );
}
