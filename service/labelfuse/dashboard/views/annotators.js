import { el } from "../core/dom.js";
import { redraw } from "../core/page.js";
import { hasSeveral, questionsOf } from "../core/questions.js";
import { form } from "../core/submit.js";
import { byQuestion } from "../parts/by_question.js";
import { bar, confusionMatrix, intervalBar } from "../parts/charts.js";
import { chooser, finder, reasonField, reasonIn } from "../parts/fields.js";
import {
  ago,
  count,
  counted,
  muted,
  name,
  percent,
  pill,
  range,
  standingPill,
  words,
} from "../parts/format.js";
import {
  anchor,
  banner,
  card,
  empty,
  facts,
  footnote,
  inline,
  keyed,
  table,
} from "../parts/layout.js";
import { acrossPool, loadPool, poolCard } from "../parts/pool.js";

const PAGE = 1000;
const MOST_LOADED = 5000;
const MOST_SHOWN = 200;

// One lucky or unlucky answer makes nobody the best or the worst. Over several questions there is no
// accuracy, and agreement stands in.
const score = (one) => (one.questions ? one.agreement : one.estimated_accuracy?.value);
const judged = (one) => (one.standing === "unknown" ? null : score(one));

const called = (one) => (one.name ? `${one.name} (${one.annotator})` : one.annotator);

// Each has its title, and then what to sort by or whom to keep.
const ORDERS = {
  flagged: ["Flagged first", (one) => -one.flags.length],
  worst: ["Least accurate", (one) => judged(one) ?? 2],
  best: ["Most accurate", (one) => -(judged(one) ?? -1)],
  busiest: ["Most answers", (one) => -one.annotations],
  id: ["By id", (one) => one.position],
};
const ordersOf = (kind) => ({
  ...ORDERS,
  ...Object.fromEntries(
    kind.traits.flatMap(([field, title]) => [
      [`low-${field}`, [`${title}, lowest first`, (one) => one.traits[field] ?? Infinity]],
      [`high-${field}`, [`${title}, highest first`, (one) => -(one.traits[field] ?? -Infinity)]],
    ]),
  ),
});
const FILTERS = {
  all: ["Everyone", () => true],
  flagged: ["Flagged", (one) => one.flags.length > 0],
  excluded: ["Excluded", (one) => one.excluded],
  models: ["Models", (one) => one.machine],
};
const known = (choices, wanted) =>
  Object.hasOwn(choices, wanted) ? wanted : Object.keys(choices)[0];
const options = (choices) => Object.entries(choices).map(([value, [title]]) => [value, title]);

export async function load({ api, project, kind, place, pin, memory }) {
  const read = (query) => api.maybe("report/annotators", query);
  const [head, pool] = await Promise.all([read({ limit: 1 }), loadPool({ api, project })]);
  if (!head) return {};
  // An exclusion shows in the reports at once, long before they are made again.
  const stamp = JSON.stringify([
    head.made_at,
    questionsOf(project).map((one) => one.excluded_annotators),
    project.pool,
    pool?.excluded_annotators,
  ]);
  if (memory.report?.stamp !== stamp)
    memory.report = { stamp, madeAt: head.made_at, ...(await readAll(read)) };
  const everyone = memory.report.reports.map((one, position) => ({ ...one, position }));
  const find = async (annotator) =>
    annotator &&
    (everyone.find((one) => one.annotator === annotator) ??
      (await read({ annotator }))?.reports[0]);
  const chosen = place.annotator
    ? (await find(place.annotator)) || (await find(place.annotator.trim()))
    : listed(everyone, { kind, place })[0];
  if (chosen) pin({ annotator: chosen.annotator });
  const record =
    pool &&
    chosen &&
    (await api.ofPool(pool.name).maybe("report", { annotator: chosen.annotator }));
  return { ...memory.report, everyone, chosen, pool, record };
}

// The route pages by id alone, so sorting takes all of its pages.
async function readAll(read) {
  const reports = [];
  let cursor = null;
  do {
    const page = await read({ limit: PAGE, cursor });
    reports.push(...(page?.reports ?? []));
    cursor = page?.next_cursor;
  } while (cursor && reports.length < MOST_LOADED);
  if (cursor)
    reports.push(...((await read({ limit: PAGE, cursor, standing: "flagged" }))?.reports ?? []));
  return { reports, isPartial: Boolean(cursor) };
}

function listed(everyone, { kind, place }, search = "") {
  const orders = ordersOf(kind);
  const [[, rank], [, isKept]] = [
    orders[known(orders, place.sort)],
    FILTERS[known(FILTERS, place.show)],
  ];
  const isFound = (one) => called(one).toLowerCase().includes(search.trim().toLowerCase());
  return everyone
    .filter((one) => isKept(one) && isFound(one))
    .sort((one, other) => rank(one) - rank(other) || other.annotations - one.annotations);
}

export function draw(data, page) {
  const { annotator } = page.place;
  if (!data.everyone) return card("Annotators", {}, empty("The report is being made."));
  return [
    page.project.pool && poolCard(data.pool, page),
    list(data, page),
    data.chosen
      ? details(data, page)
      : annotator &&
        card("Not found", { subject: true }, empty("There is no annotator ", name(annotator), ".")),
  ];
}

function list({ everyone, chosen, madeAt, isPartial }, { project, kind, place, to, memory }) {
  const { sort, show } = place;
  const orders = ordersOf(kind);
  const rows = listed(everyone, { kind, place }, memory.search);
  function oninput({ target }) {
    memory.search = target.value;
    redraw();
  }
  function open(typed) {
    const isExact = everyone.some((one) => [typed, typed?.trim()].includes(one.annotator));
    return to({
      sort,
      show,
      annotator: isExact || isPartial ? typed : (rows[0]?.annotator ?? typed),
    });
  }
  const row = ({ estimated_accuracy: accuracy, ...one }) =>
    keyed(one.annotator, [
      anchor(
        to({ sort, show, annotator: one.annotator }),
        name(called(one)),
        one.annotator === chosen?.annotator,
      ),
      count(one.annotations),
      accuracy
        ? intervalBar(accuracy.value, accuracy.interval)
        : one.questions && bar(one.agreement ?? 0),
      percent(one.questions ? one.agreement : accuracy?.value),
      ...kind.traits.map(([field, , written]) =>
        field in one.traits ? written(one.traits[field]) : "–",
      ),
      standing(one),
    ]);
  return card(
    "Annotators",
    { note: ["As of ", ago(madeAt), "."], actions: finder("Find by id", null, open, { oninput }) },
    inline(
      chooser("Sort", known(orders, sort), options(orders), (sort) => to({ sort, show })),
      chooser("Only", known(FILTERS, show), options(FILTERS), (show) => to({ sort, show })),
    ),
    rows.length
      ? table(
          [
            "Annotator",
            ">Answers",
            hasSeveral(project) ? "Agreement" : "Accuracy",
            ">",
            ...kind.traits.map(([, title]) => `>${title}`),
            "Standing",
          ],
          rows.slice(0, MOST_SHOWN).map(row),
          { stacks: true },
        )
      : empty(everyone.length ? "Nobody matches." : "Nobody has answered yet."),
    rows.length > MOST_SHOWN && footnote(`The first ${MOST_SHOWN} of ${count(rows.length)}.`),
    isPartial &&
      footnote(
        `The list holds the first ${count(MOST_LOADED)} ids and flagged annotators. Enter a whole id to find another.`,
      ),
  );
}

function standing(one) {
  const flags = one.flags.map((flag) => pill(words(flag.kind), "bad"));
  return [
    one.machine && pill("model", "accent"),
    one.excluded && pill("excluded", "warn"),
    flags.length ? flags : standingPill(one.standing),
  ];
}

function details({ chosen: one, pool, record }, page) {
  const { project, kind, api, place } = page;
  const { annotator, confidence } = one;
  const isExcludedHere = one.questions
    ? one.excluded
    : project.excluded_annotators.includes(annotator);
  const isExcludedByPool = pool
    ? pool.excluded_annotators.includes(annotator)
    : one.excluded && !isExcludedHere;
  const meaning = kind.accuracyMeans ?? kind.rightMeans(project);
  const accuracy = (value) =>
    value
      ? [
          el("b", {}, percent(value.value)),
          muted(` (${range(value.interval)}, on ${count(value.answers)})`),
        ]
      : "–";
  async function work(values) {
    const route = `annotators/${isExcludedHere ? "include" : "exclude"}`;
    const { tasks } = await api.post(route, { annotator, reason: reasonIn(values) });
    return `${count(tasks)} tasks are being worked out again.`;
  }
  return card(
    name(called(one)),
    {
      subject: true,
      note: counted(one.annotations, "answer"),
      actions: isExcludedByPool && pill("excluded across the pool", "warn"),
    },
    one.standing === "unknown" &&
      banner("", "Too few of their answers can be checked to judge them yet."),
    one.flags.map((flag) => banner("bad", el("b", {}, `${words(flag.kind)}: `), `${flag.reason}.`)),
    one.questions &&
      byQuestion(
        one.questions,
        [">Answers", "On random gold", "Estimated", "Standing"],
        (its) => [
          count(its.annotations),
          accuracy(its.gold_accuracy),
          accuracy(its.estimated_accuracy),
          standing(its),
        ],
        page,
      ),
    facts([
      !one.questions && ["On random gold", accuracy(one.gold_accuracy)],
      !one.questions && ["Estimated", accuracy(one.estimated_accuracy)],
      ["Agrees with others", percent(one.agreement)],
      ["Median time", one.median_seconds == null ? "–" : `${one.median_seconds.toFixed(1)} s`],
      confidence && [
        "Stated confidence",
        [
          confidence.verdict,
          muted(
            `: says ${percent(confidence.stated)}, is right ${percent(confidence.accuracy.value)}`,
          ),
        ],
      ],
    ]),
    meaning && footnote(meaning),
    kind.traits.length > 0 && habits(one.traits, kind),
    one.estimated_accuracy &&
      Object.keys(one.confusion).length > 0 && [
        el("h3", {}, "Against gold, or else the others"),
        confusionMatrix(one.confusion),
      ],
    !isExcludedByPool &&
      form(
        isExcludedHere
          ? "Include again"
          : place.question
            ? "Exclude from this question"
            : "Exclude",
        { needs: "admin", work },
        reasonField("Reason"),
      ),
    pool && acrossPool(pool, record, annotator, api),
  );
}

function habits(traits, kind) {
  const learned = kind.traits.filter(([field]) => field in traits);
  const fact = ([field, title, written, meaning]) => [
    title,
    [el("b", {}, written(traits[field])), footnote(meaning)],
  ];
  return [
    el("h3", {}, "Their habits"),
    learned.length ? facts(learned.map(fact)) : footnote("The next training will learn them."),
  ];
}
