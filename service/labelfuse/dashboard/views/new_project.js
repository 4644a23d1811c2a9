import { el } from "../core/dom.js";
import { redraw } from "../core/page.js";
import { can } from "../core/scopes.js";
import { form } from "../core/submit.js";
import { CONNECTING_NOTE, connectingForm } from "../parts/connecting.js";
import { input, SHORT_NAME } from "../parts/fields.js";
import { card, empty } from "../parts/layout.js";
import { newDraft, questionFields, questionIn } from "../parts/question_fields.js";
import { uploading } from "../upload/steps.js";

export const load = async () => ({});

export function draw(_data, page) {
  if (!can("create"))
    return card("New project", {}, empty("Only the service's admin key can create a project."));
  return [
    uploading("Start from a file", page),
    !page.memory.upload?.file && [connecting(page), describing(page)],
  ];
}

const connecting = ({ api, go }) =>
  card(
    "Start from Label Studio",
    { wide: true, note: CONNECTING_NOTE },
    connectingForm("Connect", api, { then: ({ project }) => go({ project, view: "connection" }) }),
  );

function describing({ api, memory, go }) {
  const drafts = (memory.drafts ??= [newDraft()]);
  const isNamed = drafts.length > 1;
  const change = (changed) => () => {
    memory.drafts = changed();
    redraw();
  };
  async function work(values) {
    const asked = drafts.map((draft) => questionIn(values, draft));
    if (new Set(asked.map(([question]) => question)).size < asked.length)
      throw new Error("two questions have the same name");
    const settings = isNamed ? { questions: Object.fromEntries(asked) } : asked[0][1];
    const { name } = await api.post("projects", { name: values.get("name").trim(), ...settings });
    go({ project: name, view: "overview" });
    return `The project ${name} is created.`;
  }
  const fields = (draft) =>
    questionFields(draft, {
      isNamed,
      remove: isNamed && change(() => drafts.filter((one) => one !== draft)),
    });
  return card(
    "Start with an empty project",
    { wide: true, note: "Say what annotators are asked about each task." },
    form(
      "Create project",
      { needs: "admin", look: "primary", work },
      input("Project's name", "name", SHORT_NAME),
      drafts.map(fields),
      el(
        "button",
        { type: "button", onclick: change(() => [...drafts, newDraft()]) },
        "Ask another question",
      ),
    ),
  );
}
