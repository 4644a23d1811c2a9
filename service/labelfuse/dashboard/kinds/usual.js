// What a kind decides, with the usual answer to each. A kind must add its two pickers:
//
// `goldPicker({ task, estimate, gold, choosing, state })` gives the controls that set gold beside what
// the answers say. `blindPicker({ task, choosing, state })` gives `controls`, and `onKey` for keys
// pressed anywhere. `choosing` makes the action from a function that gives the label, and `state`
// lasts as long as the task is on the screen.

import { signedBar } from "../parts/charts.js";
import { name, signedPercent } from "../parts/format.js";
import { taskContent } from "../parts/task_content.js";

const text = (label) => (Array.isArray(label) ? JSON.stringify(label) : label);

export const usual = {
  // A bare label: gold, an annotator's answer, or a label of a release.
  text,
  show: (label) => name(text(label)),
  // A label as the label routes give it, with its probabilities or interval.
  showEstimate: ({ label }) => name(text(label)),
  // The thing that is being judged.
  content: taskContent,
  // What more a task needs before it can be shown, as further fields.
  prepare: async (_api, _task) => ({}),
  // `(label, task, estimate)` shows an answer against its task, if the bare label would say too little.
  showAnswer: null,
  // What one answer did to the estimate, as a bar and a figure.
  effect: ({ moved }) => [signedBar(moved), signedPercent(moved)],
  // A sentence on what else decides a label, besides the task's own answers.
  alsoCounts: null,

  // What the project's `classes` are called, if it has any: classes or tags, singular first.
  nouns: null,
  // What it is that has a class.
  classified: "tasks",
  // A sentence on when a label counts as right, where that is not obvious. It takes the project,
  // or a spot check, which keeps the settings that it was drawn with.
  rightMeans: () => null,
  // A sentence on what an annotator's accuracy is, where answers can be partly right.
  accuracyMeans: null,
  // How far two answers to a task agree, as a sentence goes on to say with that figure.
  agreeing: (figure) => `agree ${figure} of the time`,

  // Each is [field of the reply, title, how its value is written, what it means].
  traits: [],
  modelScores: [],
  measures: [],

  // The route, its title, what it holds, and why it would be empty.
  trainingExport: [
    "soft-labels",
    "Soft labels",
    "What a classifier trains on. Only tasks with text. They leave out any classifier's opinion and any kept label, so they can differ from the labels.",
    "no task has both a text and an answer",
  ],
  // By further formats of the labels, each one's title and extension.
  trainingFormats: null,
  ranks: false,
  summarises: false,
};
