// The form that connects Label Studio. Its token is sent once, and nothing here ever shows it.

import { el } from "../core/dom.js";
import { form } from "../core/submit.js";
import { checkbox, input } from "./fields.js";

// The address of a project's page there holds its number.
const PROJECT_PAGE = /^(.*?)\/projects\/(\d+)(?:[/?#].*)?$/;

export const CONNECTING_NOTE =
  "Its labelling config gives the questions, and both sides are then kept in step. Its host must be listed in the service's LABELFUSE_WEBHOOK_HOSTS.";

// `then` gets the connection that was made. `present` is the one that it replaces, if any.
export function connectingForm(verb, api, { present, then }) {
  async function work(values) {
    const [, url, number] = values.get("page").trim().match(PROJECT_PAGE) ?? [];
    if (!url)
      throw new Error(
        "the address must be that of a project's page, with /projects/ and its number",
      );
    const body = {
      platform: "label-studio",
      url,
      remote_project: number,
      token: values.get("token"),
      service_url: values.get("service_url").trim(),
      write_back: !values.has("only_read"),
      suggest: values.has("suggest"),
    };
    const made = await api.post("connections", body, { takesLong: true });
    then?.(made);
    return `“${made.title}” is connected.`;
  }
  return form(
    verb,
    { needs: "admin", look: "primary", work },
    input("The project's address in Label Studio", "page", {
      type: "url",
      required: true,
      look: "grows",
      placeholder: "https://studio.example.com/projects/7",
      value: present && pageOf(present),
    }),
    input("A token from its Account & Settings", "token", {
      type: "password",
      required: true,
      look: "grows",
      autocomplete: "new-password",
    }),
    input("Where Label Studio reaches this service", "service_url", {
      type: "url",
      required: true,
      look: "grows",
      value: new URL("..", location.href).href,
    }),
    el(
      "div",
      { class: "actions row" },
      checkbox(
        "Only read, and write nothing there",
        "only_read",
        "on",
        present && !present.write_back,
      ),
      checkbox("Show annotators the present label", "suggest", "on", present?.suggest),
    ),
  );
}

export const pageOf = ({ url, remote_project: number }) =>
  `${url.replace(/\/$/, "")}/projects/${number}`;
