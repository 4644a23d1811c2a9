// The pool with which a project shares its annotators. Only the admin key may look into one.

import { el } from "../core/dom.js";
import { link } from "../core/place.js";
import { can } from "../core/scopes.js";
import { form } from "../core/submit.js";
import { reasonField, reasonIn } from "./fields.js";
import { count, counted, name, percent, pill, standingPill } from "./format.js";
import { anchor, card, footnote, inline, keyed, table } from "./layout.js";

const MOST_NAMED = 12;

// Null without a pool, or for any other key.
export const loadPool = ({ api, project }) =>
  project.pool && can("admin") ? api.ofPool(project.pool).maybe("") : null;

export function poolCard(pool, { project }) {
  const note = "Its projects share their annotators' ids and histories.";
  if (!pool)
    return card(`Pool ${project.pool}`, {
      wide: true,
      note: `${note} Only the service's admin key can exclude someone from all of them.`,
    });
  const some = (title, names, place) =>
    names.length > 0 &&
    inline(
      footnote(title),
      names
        .slice(0, MOST_NAMED)
        .map((one) => anchor(link({ view: "annotators", ...place(one) }), name(one))),
      names.length > MOST_NAMED && footnote(`and ${count(names.length - MOST_NAMED)} more`),
    );
  return card(
    `Pool ${pool.name}`,
    { wide: true, note },
    some("Projects:", pool.projects, (one) => ({ project: one })),
    some("Excluded from all:", pool.excluded_annotators, (annotator) => ({
      project: project.name,
      annotator,
    })),
  );
}

export function acrossPool(pool, record, annotator, api) {
  const isExcluded = pool.excluded_annotators.includes(annotator);
  const change = form(
    isExcluded ? "Include in the pool again" : "Exclude from the pool",
    {
      needs: "admin",
      confirm: !isExcluded && [
        "Stop counting the answers of ",
        name(annotator),
        ` in every project of pool ${pool.name}, and in any that joins it?`,
      ],
      async work(values) {
        const route = `annotators/${isExcluded ? "include" : "exclude"}`;
        const { tasks, projects } = await api
          .ofPool(pool.name)
          .post(route, { annotator, reason: reasonIn(values) });
        return `${count(tasks)} tasks in ${counted(projects, "project")} are being worked out again.`;
      },
    },
    reasonField("Reason, for the pool"),
  );
  const figures = (one) => [count(one.tasks), percent(one.gold_accuracy), percent(one.agreement)];
  const row = (one) =>
    keyed(one.project, [
      [
        anchor(link({ project: one.project, view: "annotators", annotator }), name(one.project)),
        " ",
        one.excluded ? pill("excluded", "warn") : standingPill(one.standing),
      ],
      ...figures(one),
    ]);
  return [
    el("h3", {}, "Across the pool"),
    record &&
      table(
        ["Project", ">Tasks", ">On gold", ">Agrees"],
        [...record.projects.map(row), [el("b", {}, "In all"), ...figures(record)]],
      ),
    change,
  ];
}
