// What is shown in place of a project's screens.

import { el } from "../core/dom.js";
import { link } from "../core/place.js";
import { name } from "./format.js";
import { anchor, banner, card, footnote } from "./layout.js";

const code = (text) => el("code", {}, text);

export function signIn(cause, useKey) {
  function onsubmit(event) {
    event.preventDefault();
    useKey(new FormData(event.target).get("key").trim());
  }
  const field = el("input", {
    type: "password",
    name: "key",
    "aria-label": "Key",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
  });
  return card(
    "Sign in",
    { note: "Any key that can read will do. Changes need one that can write or administer." },
    el("form", { onsubmit }, field, el("button", { class: "primary" }, "Sign in")),
    cause && banner("bad", cause),
    footnote(
      code("labelfuse serve"),
      " prints the admin key at its first start, unless ",
      code("LABELFUSE_ADMIN_KEY"),
      " sets it. Whoever has that key can make keys for other people, under Setup.",
    ),
  );
}

export const noSuchProject = (project) =>
  card(
    "No such project",
    {},
    el("p", {}, "The project ", name(project), " does not exist, or this key cannot see it."),
    anchor("#", "Go to the first page"),
  );

export const noSuchQuestion = (project, question) =>
  card(
    "No such question",
    {},
    el("p", {}, "This screen has no question ", name(question), " in this project."),
    anchor(link({ project }), "Go to its overview"),
  );

export const notForThisKind = (project, title) =>
  card(
    title,
    { note: `A project of the kind “${project.kind}” has no such screen.` },
    anchor(link({ project: project.name }), "Go to its overview"),
  );
