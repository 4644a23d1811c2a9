import { route } from "../core/api.js";
import { can, lacking } from "../core/scopes.js";
import { action, form } from "../core/submit.js";
import { input, select } from "../parts/fields.js";
import { ago, muted, name, pill } from "../parts/format.js";
import { card, empty, keyed, table } from "../parts/layout.js";
import { secretCard } from "../parts/secret.js";

const ROLES = [
  ["read write", "Read and write: an expert"],
  ["read", "Read: someone who only looks"],
  ["write", "Write: a platform that posts"],
  ["read write admin", "Everything: a manager"],
];

export const load = async ({ api }) => (can("admin") ? api.get("keys") : {});

export function draw({ keys }, { api, memory }) {
  if (!keys) return card("Keys", {}, empty(lacking("admin")));
  const made = (memory.made ??= new Map());
  const secret = (one) =>
    secretCard(["The key for ", name(one.name)], one.key, "it cannot be looked up", () =>
      made.delete(one.id),
    );
  return [making(api, made), [...made.values()].map(secret), list(keys, api, made)];
}

function making(api, made) {
  async function work(values) {
    const body = { name: values.get("name").trim(), scopes: values.get("scopes").split(" ") };
    const issued = await api.post("keys", body);
    made.set(issued.id, issued);
  }
  return card(
    "Make a key",
    { wide: true, note: "A key opens this project and no other. Give each person their own." },
    form(
      "Make key",
      { needs: "admin", look: "primary", work },
      input("Who it is for", "name", { required: true, maxlength: 256, look: "grows" }),
      select("It may", "scopes", ROLES),
    ),
  );
}

function list(keys, api, made) {
  const revoke = (one) =>
    action("Revoke", {
      needs: "admin",
      look: "danger",
      confirm: ["Revoke the key for ", name(one.name), "? Whoever uses it is locked out."],
      async work() {
        await api.remove(route`keys/${one.id}`);
        made.delete(one.id);
        return "The key is revoked.";
      },
    });
  const row = (one) =>
    keyed(one.id, [
      name(one.name),
      one.scopes.map((scope) => pill(scope)),
      ago(one.created_at),
      one.revoked_at ? muted("revoked ", ago(one.revoked_at)) : revoke(one),
    ]);
  return card(
    "Keys",
    { wide: true },
    keys.length
      ? table(["For", "Scopes", "Made", ">"], keys.map(row), { stacks: true })
      : empty("There is none yet."),
  );
}
