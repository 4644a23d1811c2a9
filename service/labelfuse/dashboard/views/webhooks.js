import { el } from "../core/dom.js";
import { can, lacking } from "../core/scopes.js";
import { action, form } from "../core/submit.js";
import { checkbox, input } from "../parts/fields.js";
import { ago, count, counted, muted, name, pill } from "../parts/format.js";
import { card, empty, inline, keyed, table } from "../parts/layout.js";
import { secretCard } from "../parts/secret.js";

export const load = async ({ api }) => (can("admin") ? api.get("webhooks") : {});

export function draw({ webhooks }, page) {
  if (!webhooks) return card("Webhooks", {}, empty(lacking("admin")));
  return [
    adding(page),
    (page.memory.added ?? []).map((one) => secret(one, page)),
    list(webhooks, page),
  ];
}

function adding({ api, memory }) {
  async function work(values) {
    const body = { url: values.get("url").trim(), from_start: values.has("from_start") };
    (memory.added ??= []).push(await api.post("webhooks", body));
  }
  return card(
    "Add a webhook",
    {
      wide: true,
      note: "Every change of a label or status is posted to it, signed and in order. Its host must be listed in the service's LABELFUSE_WEBHOOK_HOSTS.",
    },
    form(
      "Add webhook",
      { needs: "admin", look: "primary", work },
      input("URL", "url", { type: "url", required: true, placeholder: "https://", look: "grows" }),
      checkbox("Send the earlier changes too", "from_start"),
    ),
  );
}

const secret = (webhook, { memory }) =>
  secretCard(
    ["The secret for ", name(webhook.url)],
    webhook.secret,
    "the receiver needs it to check the signatures",
    () => (memory.added = memory.added.filter((one) => one !== webhook)),
  );

function list(webhooks, { api, memory }) {
  async function remove({ id }) {
    await api.remove(`webhooks/${id}`);
    memory.added = memory.added?.filter((one) => one.id !== id);
    return "The webhook is removed.";
  }
  async function rotate({ id }) {
    const rotated = await api.post(`webhooks/${id}/rotate`);
    memory.added = [...(memory.added ?? []).filter((one) => one.id !== id), rotated];
  }
  const row = (one) =>
    keyed(one.id, [
      el("bdi", { class: "url" }, one.url),
      one.stopped_at
        ? [pill("stopped", "bad"), el("p", { class: "muted" }, "the receiver said that it is gone")]
        : one.failures
          ? [
              pill(counted(one.failures, "failure"), "bad"),
              one.next_attempt_at &&
                el("p", { class: "muted" }, "next try ", ago(one.next_attempt_at)),
            ]
          : pill(one.pending ? "sending" : "up to date", one.pending ? "accent" : "good"),
      count(one.pending),
      one.last_delivered_at ? ago(one.last_delivered_at) : muted("never"),
      one.last_error &&
        el("p", { class: "reason" }, one.last_error, " ", muted(ago(one.last_error_at))),
      inline(
        (one.failures > 0 || one.stopped_at) &&
          action("Retry now", {
            needs: "admin",
            work: () => api.post(`webhooks/${one.id}/retry`).then(() => "It is being tried again."),
          }),
        action("New secret", {
          needs: "admin",
          look: "quiet",
          confirm: ["Give ", name(one.url), " a new secret? The old one signs too for a day."],
          work: () => rotate(one),
        }),
        action("Remove", {
          needs: "admin",
          look: "quiet",
          confirm: ["Remove ", name(one.url), "? Its backlog will not be sent."],
          work: () => remove(one),
        }),
      ),
    ]);
  return card(
    "Webhooks",
    { wide: true },
    webhooks.length
      ? table(["URL", "State", ">Backlog", "Last delivery", "Last error", ">"], webhooks.map(row), {
          stacks: true,
        })
      : empty("There is none yet."),
  );
}
