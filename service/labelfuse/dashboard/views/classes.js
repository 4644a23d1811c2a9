import { el } from "../core/dom.js";
import { form } from "../core/submit.js";
import { checkbox, input, select, suggestions } from "../parts/fields.js";
import { capital, name } from "../parts/format.js";
import { card, table } from "../parts/layout.js";

export const load = async () => ({});

export const draw = (_data, page) => [
  merging(page),
  el("div", { class: "column" }, adding(page), removing(page), formerNames(page)),
];

const folded = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();

// Annotators could not tell two such names apart, and their answers would be split between them.
function refuseLookalike(wanted, others, noun) {
  const twin = others.find((one) => folded(one) === folded(wanted));
  if (twin != null) throw new Error(`there is already a ${noun} “${twin}”`);
}

const merge = (api, classes, into) =>
  api.post("classes/merge", { classes, into }, { takesLong: true });

function merging({ project, kind, api }) {
  const [noun, nouns] = kind.nouns;
  // A class that exists may have a space at its end. A new name is not meant to.
  const intoOf = (values) =>
    project.classes.find((one) => one === values.get("into")) ?? values.get("into").trim();
  function confirm(values) {
    const [into, ticked] = [intoOf(values), values.getAll("classes")];
    const others = ticked.filter((one) => one !== into);
    if (!others.length) throw new Error(`tick at least one ${noun} that is to get this name`);
    if (!project.classes.includes(into))
      refuseLookalike(
        into,
        project.classes.filter((one) => !ticked.includes(one)),
        noun,
      );
    const isRenaming = ticked.length === 1 && !project.classes.includes(into);
    const named = others.map((one, at) => [at > 0 && ", ", el("b", {}, name(one))]);
    return isRenaming
      ? ["Rename ", named, " to ", el("b", {}, name(into)), "?"]
      : ["Merge ", named, " into ", el("b", {}, name(into)), "? They cannot be told apart again."];
  }
  async function work(values) {
    const { jobs } = await merge(api, values.getAll("classes"), intoOf(values));
    return `The ${nouns} are changed${jobs.length ? ", and the models are being fitted again" : ""}.`;
  }
  return card(
    `Rename or merge ${nouns}`,
    {
      note: `Tick one ${noun} to rename it, or several to merge them. Stored answers and their history are kept, and releases do not change.`,
    },
    form(
      "Rename or merge",
      { needs: "admin", look: "primary", verb: `Change the ${nouns}`, confirm, work },
      el(
        "div",
        { class: "checks" },
        project.classes.map((one) => checkbox(name(one), "classes", one)),
      ),
      input("New name", "into", {
        required: true,
        maxlength: 256,
        list: "classes",
        pattern: ".*\\S.*",
        look: "grows",
      }),
      suggestions("classes", project.classes),
    ),
  );
}

function adding({ kind, api }) {
  const [noun] = kind.nouns;
  async function work(values) {
    const wanted = values.get("class").trim();
    refuseLookalike(wanted, (await api.get("")).classes, noun);
    await api.post("classes", { classes: [wanted] });
    return `The ${noun} is added.`;
  }
  return card(
    `Add a ${noun}`,
    {},
    form(
      `Add ${noun}`,
      { needs: "admin", work },
      input(capital(noun), "class", { required: true, maxlength: 256, look: "grows" }),
    ),
  );
}

// Answers are stored by their class's position, so a class can only go by joining another.
function removing({ project, kind, api }) {
  const [noun] = kind.nouns;
  const options = [["", "Choose…"], ...project.classes.map((one) => [one, one])];
  function confirm(values) {
    const [gone, heir] = [values.get("gone"), values.get("into")];
    if (gone === heir) throw new Error(`choose two different ${kind.nouns[1]}`);
    return [
      "Remove ",
      el("b", {}, name(gone)),
      " for good? Any answers that use it, now or later, count as ",
      el("b", {}, name(heir)),
      ".",
    ];
  }
  const work = (values) =>
    merge(api, [values.get("gone")], values.get("into")).then(() => `The ${noun} is removed.`);
  return card(
    `Remove a ${noun}`,
    { note: `If nobody has used it, no answer changes.` },
    form(
      `Remove ${noun}`,
      { needs: "admin", confirm, work },
      select("Remove", "gone", options, { required: true }),
      select("Count any answers as", "into", options, { required: true }),
    ),
  );
}

function formerNames({ project, kind }) {
  const rows = Object.entries(project.merged_classes).map((pair) => pair.map(name));
  return (
    rows.length > 0 &&
    card(
      "Former names",
      { note: `Answers that use one count for its present ${kind.nouns[0]}.` },
      table(["Was", "Is now"], rows),
    )
  );
}
