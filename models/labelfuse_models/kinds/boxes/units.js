// What a task's box coordinates count: pixels, percentages or fractions.

export const UNITS = {
  pixels: { title: "Pixels", digits: 0 },
  percent: { title: "Percentages", whole: 100, digits: 2 },
  fraction: { title: "Fractions", whole: 1, digits: 4 },
};

const TASKS_SAMPLED = 20;
const OVERHANG = 1.1; // a box may stick out of its image

function reach(tasks) {
  const labels = tasks.flatMap((one) => [one.gold, ...one.annotations.map((it) => it.label)]);
  return labels
    .flatMap((label) => label ?? [])
    .reduce(
      ([x, y], box) => [Math.max(x, box.x + box.width), Math.max(y, box.y + box.height)],
      [0, 0],
    );
}

const unitThatHolds = (extent) =>
  ["fraction", "percent"].find(
    (unit) => 0 < Math.max(...extent) && Math.max(...extent) <= UNITS[unit].whole * OVERHANG,
  ) ?? "pixels";

// The metadata may state it. Otherwise the numbers show it, and the expert's boxes must use the
// same. So even for a blind review the answers are fetched, but nothing else of them is kept.
export async function learnUnit(api, task) {
  if (Object.hasOwn(UNITS, task.metadata?.unit)) return { unit: task.metadata.unit };
  const own = task.annotations
    ? [task]
    : ((await api.maybe("tasks", { task: task.task }))?.tasks ?? []);
  const extent = reach(own);
  const unit = unitThatHolds(extent);
  // Pixels near the corner look like percentages, and other tasks can tell them apart.
  if (unit !== "percent" && extent[0] > 0) return { unit, extent };
  const { tasks } = await api.get("tasks", { limit: TASKS_SAMPLED });
  return { unit: unitThatHolds(reach([...own, ...tasks])), extent };
}
