import { el } from "../core/dom.js";
import { can, lacking } from "../core/scopes.js";
import { action } from "../core/submit.js";
import { CONNECTING_NOTE, connectingForm, pageOf } from "../parts/connecting.js";
import { ago, count, name, pill } from "../parts/format.js";
import { banner, card, empty, facts } from "../parts/layout.js";

export const load = async ({ api }) => (can("admin") ? api.get("connections") : {});

export function draw({ connections }, { api }) {
  if (!connections) return card("Label Studio", {}, empty(lacking("admin")));
  const [present] = connections;
  if (!present)
    return card(
      "Connect Label Studio",
      { note: CONNECTING_NOTE },
      connectingForm("Connect", api, {}),
    );
  return [
    state(present, api),
    card(
      "Change the token or the options",
      { wide: true, note: "The present token cannot be shown, so give it or a new one again." },
      connectingForm("Connect again", api, { present }),
    ),
  ];
}

function state(present, api) {
  const { in_step_at: inStepAt, last_error: error } = present;
  const sync = () => api.post("connections/sync").then(() => "A sync has started.");
  async function disconnect() {
    const { warnings } = JSON.parse(await (await api.remove("connections")).text());
    const added = warnings.filter((one) => !present.warnings.includes(one));
    return ["It is disconnected", ...added].join("; ") + ".";
  }
  return card(
    ["Connected to ", name(present.title)],
    {
      wide: true,
      actions: [
        present.is_syncing && pill("syncing", "accent"),
        action("Sync now", { needs: "admin", work: sync }),
        action("Disconnect", {
          needs: "admin",
          look: "danger",
          confirm: "Disconnect it? The token is forgotten, and both sides keep their data.",
          work: disconnect,
        }),
      ],
    },
    error && banner("bad", `The last sync failed, and the service keeps trying: ${error}`),
    present.warnings.map((warning) => banner("warn", warning)),
    facts([
      ["Last in step", inStepAt ? ago(inStepAt) : "not yet"],
      ["Address", el("bdi", { class: "url" }, pageOf(present))],
      [
        "Tasks",
        `${count(present.tasks)}, with ${count(present.tasks_to_pull)} to pull and ${count(present.tasks_to_write)} to write back`,
      ],
      ["Controls", name(Object.keys(present.questions).join(", "))],
      [
        "Labels",
        present.write_back
          ? `are written back, and ${present.suggest ? "shown to" : "hidden from"} annotators`
          : "are not written back",
      ],
      ["Answers come", present.has_webhook ? "at once, by a webhook" : "with each sync"],
    ]),
  );
}
