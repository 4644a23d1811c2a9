// Where the tasks of the Review screen come from.

import { route } from "../core/api.js";
import { questionsOf } from "../core/questions.js";

// Few, since no colleague can answer them while they are held, and the proof waits for each.
const HELD = 5;
const SEARCHED = 200;

// The queue keeps two experts apart by their names, and two people may well share a key.
function expert() {
  if (!localStorage.getItem("labelfuse-expert")) {
    const parts = [...crypto.getRandomValues(new Uint32Array(2))].map((one) => one.toString(36));
    localStorage.setItem("labelfuse-expert", `browser-${parts.join("")}`);
  }
  return localStorage.getItem("labelfuse-expert");
}

export const isProved = (project, progress) =>
  questionsOf(project).every(
    (one) =>
      one.target_accuracy != null && (progress.questions?.[one.question] ?? progress).finished,
  );

// Gives the next tasks, and whether `more` may come soon. Each has its `question`, and perhaps
// the `classes` to answer it in.
export async function nextTasks(api, project, progress) {
  const offer = isProved(project, progress)
    ? null
    : await api.post("review/next", { count: HELD, expert: expert() });
  const questions = questionsOf(project);
  const tasks = await Promise.all(
    questions.map((asked) => {
      const isIts = (one) => questions.length === 1 || one.question === asked.question;
      return tasksOf(asked, offer?.tasks.filter(isIts), api.about(asked.question));
    }),
  );
  return { tasks: tasks.flat().slice(0, offer ? HELD : 1), more: offer?.more };
}

async function tasksOf(asked, offered, api) {
  if (offered?.length === 0) return [];
  const { spot_checks: checks } = await api.get("spot-checks");
  const open = checks.filter((one) => one.answered < one.size);
  const waitingIn = async (check, limit) =>
    (await api.maybe(route`spot-checks/${check.id}/tasks`, { limit }))?.tasks ?? [];
  // The queue ends with the proof, but a spot check that was drawn still wants its answers.
  const tasks = offered ?? (await Promise.all(open.map((check) => waitingIn(check, 1)))).flat();
  // Labels are checked in the classes that they had, even if some have been merged since.
  const older = new Map();
  for (const check of open.filter((one) => tasks.length && hasOtherClasses(one, asked))) {
    for (const { task } of await waitingIn(check, SEARCHED)) older.set(task, inOrder(check, asked));
  }
  return tasks.map((one) => ({ ...one, question: asked.question, classes: older.get(one.task) }));
}

const hasOtherClasses = ({ choices }, { classes }) =>
  classes.length > 0 && choices.some((one) => !classes.includes(one));

// The project's own order, so that a class keeps its key as far as it can.
const inOrder = ({ choices }, { classes }) => [
  ...classes.filter((one) => choices.includes(one)),
  ...choices.filter((one) => !classes.includes(one)),
];
