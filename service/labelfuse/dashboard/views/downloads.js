import { el } from "../core/dom.js";
import { download, tableDownloads } from "../parts/download.js";
import { anchor, card, footnote, inline, keyed, table } from "../parts/layout.js";

export const load = async () => ({});

export function draw(_data, { project, kind, api, place, to }) {
  const exports = [
    [
      "labels",
      "Labels",
      "Each task's label and status, by the live model. These are the ones to deliver.",
      "the project has no tasks",
    ],
    kind.trainingExport,
    ["annotations", "Annotations", "Every present answer.", "nobody has answered yet"],
    ["gold", "Gold", "The gold, and how each task was picked.", "no task has gold"],
  ];
  const everyQuestion = place.question && [
    "labels",
    "Labels of all questions",
    "Each task's status, with a label for every question.",
    "the project has no tasks",
    true,
  ];
  const fileName = (content, isWhole) =>
    [project.name, !isWhole && place.question, content].filter(Boolean).join("-");
  const row = ([content, title, meaning, whyEmpty, isWhole]) =>
    keyed(title, [
      [el("b", {}, title), footnote(meaning)],
      inline(
        tableDownloads(
          isWhole ? api.whole : api,
          `export/${content}`,
          fileName(content, isWhole),
          whyEmpty,
        ),
      ),
    ]);
  const inFormat = ([format, [title, extension]]) =>
    download(title, `${fileName(format)}.${extension}`, () =>
      api.file("export/labels", { format }),
    );
  const forTraining =
    kind.trainingFormats &&
    keyed("training", [
      [el("b", {}, "Labels for training"), footnote("In the formats that trainers read.")],
      inline(Object.entries(kind.trainingFormats).map(inFormat)),
    ]);
  const rows = [...[...exports, everyQuestion].filter(Boolean).map(row), forTraining];
  const note = [
    "These are the project's data as they are now. ",
    anchor(to({ view: "releases" }), "A release"),
    " gives the same labels every time.",
  ];
  return card(
    "Downloads",
    { note },
    table(["Content", ">"], rows.filter(Boolean), { stacks: true }),
  );
}
