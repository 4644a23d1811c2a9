// "Which stretches of this text are of which class?"
//
// Offsets count code points, as the API does, and never JavaScript's UTF-16 units.

import { el } from "../../core/dom.js";
import { muted, name, percent } from "../../parts/format.js";
import { empty, footnote, inline } from "../../parts/layout.js";
import { taskContent } from "../../parts/task_content.js";
import { colourOf } from "../regions/colours.js";
import { regionsKind, tool } from "../regions/kind.js";

const LONGEST_REPEATED = 300; // a longer text is not shown again for each annotator
const LONGEST_QUOTED = 60;
const LINE_PIXELS = 3;

let split = { text: null, letters: [] };

function lettersOf(text) {
  if (split.text !== text) split = { text, letters: [...(text ?? "")] };
  return split.letters;
}

function quoted({ start, end }, { text }) {
  const letters = lettersOf(text).slice(start, end);
  if (letters.length > LONGEST_QUOTED)
    letters.splice(LONGEST_QUOTED - 20, letters.length - LONGEST_QUOTED, " … ");
  return letters.join("") || `${start} to ${end}`;
}

export const title = "Spans of a text";

export const view = (project) => ({
  ...regionsKind(project, {
    nouns: ["span", "spans"],
    numbers: ["start", "end"],
    surface,
    isShown: ({ text }) => text != null,
    describe: quoted,
    begin: () => ({ start: 0, end: 1 }),
    traits: [
      ["too_short", "Too short", percent, "How often their span stops inside the true one."],
      ["too_long", "Too long", percent, "How often it takes in more."],
    ],
  }),
  content: ({ metadata }) => taskContent({ metadata }),
  showAnswer(label, task) {
    const { classes } = project;
    if (!label.length) return muted("no spans");
    if (task.text && task.text.length <= LONGEST_REPEATED)
      return el("p", { class: "marked-text", dir: "auto" }, marked(task.text, label, classes));
    const chip = (one) => [
      el(
        "span",
        {
          class: "tag",
          title: one.class,
          style: { background: colourOf(classes, one.class, 0.2) },
        },
        name(quoted(one, task)),
      ),
      " ",
    ];
    return label.map(chip);
  },
  rightMeans: () =>
    "A label counts as right only if it has exactly the true spans and classes, apart from spaces and punctuation at their ends.",
  trainingFormats: { conll: ["CoNLL", "conll"], spacy: ["spaCy", "jsonl"] },
});

// Each span has a line of its own under the text, so that nested and overlapping ones all show.
function withLanes(regions) {
  const ends = [];
  return regions
    .toSorted((one, other) => one.start - other.start || other.end - one.end)
    .map((one) => {
      const free = ends.findIndex((end) => end <= one.start);
      const lane = free < 0 ? ends.length : free;
      ends[lane] = one.end;
      return { ...one, lane };
    });
}

function marked(text, regions, classes, draft) {
  const letters = lettersOf(text);
  const placed = withLanes(regions);
  const edges = [0, letters.length, ...regions.flatMap((one) => [one.start, one.end])];
  const cuts = [...new Set(edges)]
    .filter((one) => 0 <= one && one <= letters.length)
    .sort((a, b) => a - b);
  function line({ lane, class: its, isKept = true }) {
    const colour = colourOf(classes, its);
    const paint = `repeating-linear-gradient(90deg, ${colour} 0 3px, ${isKept ? colour : "transparent"} 3px 6px)`;
    return `${paint} left 0 top calc(1.25em + ${lane * LINE_PIXELS}px) / 100% 2px no-repeat`;
  }
  function stretch(end, at) {
    const start = cuts[at];
    const content = letters.slice(start, end).join("");
    const over = placed.filter((one) => one.start <= start && end <= one.end);
    if (!over.length) return content;
    const kept = over.filter((one) => one.isKept ?? true);
    const innermost = kept.at(-1) ?? over.at(-1);
    const isChosen = over.some((one) => one.id != null && one.id === draft?.chosen?.id);
    const tint = kept.length ? colourOf(classes, innermost.class, 0.16) : "transparent";
    const ending = kept.filter((one) => one.end === end && classes.length > 1).toReversed();
    return el(
      "mark",
      {
        class: isChosen && "chosen",
        title: over.map((one) => one.class).join(", "),
        // Drawn by the style sheet, so that it is no part of the text or of a selection.
        "data-classes": ending.map((one) => one.class).join(" ") || null,
        style: {
          background: [...over.map(line), tint].join(", "),
          paddingBottom: `${LINE_PIXELS * (1 + Math.max(...over.map((one) => one.lane)))}px`,
        },
        onclick:
          draft &&
          ((event) => event.detail === 1 && !draft.state.hasMarked && draft.choose(innermost.id)),
      },
      content,
    );
  }
  return cuts.slice(1).map(stretch);
}

// The part of the selection that lies in the text, without any spaces at its ends.
function selectedIn(element, text) {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(element)) return null;
  const { startContainer, startOffset, endContainer, endOffset } = selection.getRangeAt(0);
  const letters = lettersOf(text);
  function offset(node, at) {
    const before = new Range();
    before.setStart(element, 0);
    before.setEnd(node, at); // a place before the text collapses the range
    return Math.min([...before.toString()].length, letters.length);
  }
  let [start, end] = [offset(startContainer, startOffset), offset(endContainer, endOffset)];
  while (start < end && /\s/.test(letters[start])) start += 1;
  while (start < end && /\s/.test(letters[end - 1])) end -= 1;
  return start < end ? { start, end } : null;
}

function surface({ text }, draft) {
  if (!text) return empty("This task has no text to mark.");
  function markSelection() {
    const place = selectedIn(document.getElementById("marked-text"), text);
    draft.state.hasMarked = Boolean(place); // the click that ends a drag chooses nothing
    if (!place) return;
    getSelection().removeAllRanges();
    draft.mark(place);
  }
  const onmousedown = () => addEventListener("mouseup", markSelection, { once: true });
  const own = { id: "marked-text", class: "marked-text", dir: "auto", tabindex: -1, onmousedown };
  return [
    el("blockquote", own, marked(text, draft.regions, draft.classes, draft)),
    inline(
      footnote(
        draft.state.isRedrawing
          ? "Select the words that the chosen span should cover."
          : "Select words to add a span. A dotted one is not accepted.",
      ),
      // A finger's selection ends with no event.
      tool("Mark the selection", markSelection, {
        class: "for-touch",
        onmousedown: (event) => event.preventDefault(),
      }),
    ),
  ];
}
