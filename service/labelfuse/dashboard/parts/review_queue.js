// Where the tasks of the Review screen come from.

import { route } from "../core/api.js";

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

export const isProved = (project, progress) => project.target_accuracy != null && progress.finished;

// Gives the next tasks, each with the `classes` to answer it in, and whether `more` may come soon.
export async function nextTasks(api, project, progress) {
  const [offer, { spot_checks: checks }] = await Promise.all([
    isProved(project, progress) ? null : api.post("review/next", { count: HELD, expert: expert() }),
    api.get("spot-checks"),
  ]);
  const open = checks.filter((one) => one.answered < one.size);
  const waitingIn = async (check, limit) =>
    (await api.maybe(route`spot-checks/${check.id}/tasks`, { limit }))?.tasks ?? [];
  // The queue ends with the proof, but a spot check that was drawn still wants its answers.
  const tasks = offer
    ? offer.tasks
    : (await Promise.all(open.map((check) => waitingIn(check, 1)))).flat().slice(0, 1);
  // Labels are checked in the classes that they had, even if some have been merged since.
  const older = new Map();
  for (const check of open.filter((one) => tasks.length && hasOtherClasses(one, project))) {
    for (const { task } of await waitingIn(check, SEARCHED))
      older.set(task, inOrder(check, project));
  }
  return {
    tasks: tasks.map((one) => ({ ...one, classes: older.get(one.task) })),
    more: offer?.more,
  };
}

const hasOtherClasses = ({ choices }, { classes }) =>
  classes.length > 0 && choices.some((one) => !classes.includes(one));

// The project's own order, so that a class keeps its key as far as it can.
const inOrder = ({ choices }, { classes }) => [
  ...classes.filter((one) => choices.includes(one)),
  ...choices.filter((one) => !classes.includes(one)),
];
