// Choosing a file, seeing how it was read, correcting that, and only then storing it.

import { el } from "../core/dom.js";
import { whenOpen } from "../core/guard.js";
import { redraw } from "../core/page.js";
import { can } from "../core/scopes.js";
import { action, form, submit } from "../core/submit.js";
import { kindOf } from "../kinds/index.js";
import { bar } from "../parts/charts.js";
import { input, SHORT_NAME } from "../parts/fields.js";
import { capital, counted, name, pill } from "../parts/format.js";
import { banner, card, facts, footnote, inline, table } from "../parts/layout.js";
import { corrections, inFieldTerms, kindFields } from "./corrections.js";
import { isFresh, MOST_MEBIBYTES, read, store } from "./sending.js";

const CLASSES_SHOWN = 30;

// Without a `project` on the page, storing creates one.
export function uploading(title, page) {
  const upload = (page.memory.upload ??= uncorrected());
  const reading = { needs: "write", work: () => read(upload, page.api) };
  const { questions } = upload.reading ?? {};
  return [
    choosing(title, upload, reading),
    upload.reading && [
      card(
        "Its columns",
        {
          wide: true,
          note: "If a column was taken for the wrong thing, give the right one's name or number. Several go with commas, or as a pattern with *.",
        },
        upload.reading.refusal && banner("bad", inFieldTerms(upload.reading.refusal)),
        firstRows(upload.reading),
        corrections(upload, {
          asksKind: !page.project && questions.length < 2,
          mayBeTasks: Boolean(page.project),
        }),
      ),
      questions.map((one) => account(one, upload, page)),
      storing(upload, reading, page),
    ],
  ];
}

const uncorrected = () => ({
  options: {},
  typed: {},
  kinds: Object.create(null),
  typedKinds: Object.create(null),
  reading: null,
});

function choosing(title, upload, reading) {
  const chooser = (text, role) =>
    input(text, role, {
      type: "file",
      look: "grows",
      disabled: !can("write"),
      onchange(event) {
        Object.assign(upload, role === "file" && uncorrected(), { [role]: event.target.files[0] });
        if (upload.file) whenOpen(() => submit(event, reading));
        else redraw();
      },
    });
  return card(
    title,
    {
      wide: true,
      note: `It may be CSV, Excel, JSON, Parquet or a platform's export, of up to ${MOST_MEBIBYTES} MiB once packed. You see how it was read before anything is stored.`,
    },
    el(
      "fieldset",
      {},
      chooser("A file of annotations", "file"),
      chooser("A file of gold, if you have one", "gold"),
    ),
    upload.file && !upload.reading && inline(action("Read it", reading)),
    !can("write") && footnote("Uploading needs a key with the write scope."),
  );
}

const firstRows = ({ columns, rows }) =>
  columns.length > 0 &&
  el(
    "div",
    { class: "sheet" },
    table(
      columns.map((one) => ` ${one}`), // a heading that starts with ">" would lose it
      rows.map((row) => row.map(name)),
    ),
  );

function account(one, upload, { project }) {
  const { question, new_classes: added } = one;
  const kind = kindOf({ ...one, scale: one.scale ?? [0, 1], merged_classes: {} });
  const some = (names) =>
    name(names.slice(0, CLASSES_SHOWN).join(", ") + (names.length > CLASSES_SHOWN ? ", …" : ""));
  const own = (byName) => (byName[question] ??= {});
  const row = ({ task, annotator, label }) => [name(task), name(annotator), kind.show(label)];
  return card(
    question ? ["How ", name(question), " was read"] : "How it was read",
    { wide: true, actions: project && one.is_new && pill("a new question", "accent") },
    el(
      "ul",
      { class: "account-lines" },
      one.account.map((line, at) => el("li", {}, at ? capital(line.trim()) : line)),
    ),
    facts([one.scale && ["Scale", one.scale.join(" to ")], ["Gold", counted(one.gold, "task")]]),
    added.length > 0 && banner("warn", "Storing adds these classes to the project: ", some(added)),
    one.is_new &&
      (project || upload.reading.questions.length > 1) &&
      el(
        "div",
        { class: "fields" },
        kindFields({ values: own(upload.kinds), typed: own(upload.typedKinds) }, one.kind),
      ),
    one.sample.length > 0 && table(["Task", "Annotator", "Answer"], one.sample.map(row)),
  );
}

function storing(upload, reading, page) {
  const { project, memory, go } = page;
  const { refusal, notes, posts, settings, questions } = upload.reading;
  const isReady = isFresh(upload) && !refusal;
  const changesProject = settings || questions.some((one) => one.new_classes.length);
  async function work(values) {
    const name = project?.name ?? (upload.isSetUp ? upload.name : values.get("name").trim());
    await store(upload, name, page);
    memory.upload = null;
    go({ project: name, view: "overview" });
    return `${upload.file.name} is stored.`;
  }
  return card(
    upload.isSetUp ? "Storing" : "Nothing is stored yet",
    { wide: true },
    notes.map((note) => banner("", inFieldTerms(note))),
    upload.isSetUp && [
      bar(upload.stored / posts.length, "good"),
      footnote("If it stops, store it again. That goes on from there, and doubles nothing."),
    ],
    isReady
      ? form(
          project ? "Store" : "Create project and store",
          { needs: changesProject ? "admin" : "write", look: "primary", work },
          !project && input("Project's name", "name", { ...SHORT_NAME, readonly: upload.isSetUp }),
        )
      : inline(action("Read again", { ...reading, look: "primary" })),
  );
}
