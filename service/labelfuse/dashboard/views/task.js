import { parseJson } from "../core/api.js";
import { el } from "../core/dom.js";
import { action, form } from "../core/submit.js";
import { checkbox, finder, input, textarea } from "../parts/fields.js";
import { name } from "../parts/format.js";
import { goldChanges } from "../parts/gold_changes.js";
import { anchor, card } from "../parts/layout.js";
import { loadTask, taskCard } from "../parts/task_card.js";

const CHANGES_SHOWN = 10;
const AS_TEXT = {
  priority: String,
  metadata: (metadata) => JSON.stringify(metadata ?? {}, null, 2),
};

export async function load({ api, kind, place, pin }) {
  const chosen = place.task && (await loadTask({ api, kind }, place.task));
  pin({ task: chosen?.task });
  const history =
    chosen?.stored && (await api.get("gold/history", { task: chosen.task, limit: CHANGES_SHOWN }));
  return { chosen, history };
}

export function draw({ chosen, history }, page) {
  const { to } = page;
  const stored = chosen?.stored;
  return [
    card("Look up a task", {
      wide: true,
      note: "See why it has its label, set its gold, priority or metadata, or delete it.",
      actions: finder("Task id", chosen?.task, (task) => to({ task })),
    }),
    chosen && taskCard(chosen, page),
    stored &&
      el(
        "div",
        { class: "column", "data-key": stored.task },
        details(stored, page),
        card(
          "History of its gold",
          {
            actions:
              history.next_cursor &&
              anchor(to({ view: "history", task: stored.task }), "All changes"),
          },
          goldChanges(history.changes, page, { ofOneTask: true }),
        ),
        removal(stored, chosen.why.answer, page),
      ),
  ];
}

function details(stored, page) {
  const [priority, metadata] = [
    editing("priority", stored, page, Number),
    editing("metadata", stored, page, asObject),
  ];
  return card(
    "Details",
    { note: "Tasks with a higher priority are handed out first." },
    form(
      "Save priority",
      priority.saving,
      input("Priority", "priority", {
        type: "number",
        min: 0,
        max: 1000,
        required: true,
        value: priority.text,
        oninput: priority.oninput,
      }),
    ),
    form(
      "Save metadata",
      metadata.saving,
      textarea("Metadata, as JSON", "metadata", metadata.text, {
        rows: 5,
        oninput: metadata.oninput,
      }),
    ),
  );
}

// The route takes no expected value, so the field is read again just before it is written.
function editing(field, stored, { api, memory }, parse) {
  const { task } = stored;
  const text = AS_TEXT[field](stored[field]);
  const seen = ((memory.seen ??= {})[field] ??= new Map());
  async function work(values) {
    const value = parse(values.get(field));
    const now = AS_TEXT[field]((await api.get("tasks", { task })).tasks[0][field]);
    if (now !== (seen.get(task) ?? text)) {
      seen.set(task, now);
      throw new Error(
        `someone else has changed the ${field} to ${now}; save again to replace that`,
      );
    }
    await api.post("tasks", { tasks: [{ task, [field]: value }] });
    seen.delete(task);
    return `The ${field} is saved.`;
  }
  return {
    text,
    oninput: () => seen.has(task) || seen.set(task, text),
    saving: { needs: "write", work },
  };
}

function asObject(text) {
  let value = null;
  try {
    value = parseJson(text.trim() || "{}");
  } catch (error) {
    throw new Error(`the metadata is not JSON (${error.message})`);
  }
  if (value && Object.getPrototypeOf(value) === Object.prototype) return value;
  throw new Error('the metadata must be an object, such as {"batch": 7}');
}

function removal({ task }, answer, { api, place, go }) {
  const tasks = [{ task }];
  async function work(values) {
    await api.post("tasks/delete", { tasks, from_releases: values.has("from_releases") });
    go({});
    return `${task} is deleted.`;
  }
  const reopen = () => api.post("tasks/reopen", { tasks }).then(() => "The task is reopened.");
  return [
    answer.kept &&
      card("Its label is kept", {
        note: "Reopened, it needs one more annotation.",
        actions: action("Reopen", { needs: "write", work: reopen }),
      }),
    card(
      "Delete it",
      {
        note: [
          "Its annotations, gold, text, metadata and history go with it, for good.",
          place.question && " That is so for every question.",
        ],
      },
      form(
        "Delete task",
        { needs: "admin", look: "danger", work, confirm: ["Delete ", name(task), " for good?"] },
        checkbox("Take it out of the releases too", "from_releases"),
      ),
    ),
  ];
}
