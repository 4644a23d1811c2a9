// The choosers of the project and the question, and the two rows of navigation.

import { el } from "./dom.js";
import { here, link } from "./place.js";
import { hasSeveral, nameIn } from "./questions.js";
import { can } from "./scopes.js";

export const brand = () =>
  el("a", { class: "brand", href: "#" }, el("img", { src: "icon.svg", alt: "" }), "labelfuse");

const option = (value, text = value) => el("option", { value, "data-key": value }, text);

function chooser(title, value, address, ...options) {
  function onchange({ target }) {
    target.blur(); // or the next screen's keys would make yet another choice
    location.hash = address(target.value);
  }
  return el("select", { "aria-label": title, "data-value": value, onchange }, options);
}

export function header({ screens, subjects, screen, projects, project, question, signOut }) {
  const named = (name) => projects.find((one) => one.name === name);
  const whole = named(project);
  const suits = (one, its) => !one.isOutside && subjects(one, its).length > 0;
  const section = screen.parent ?? screen.name;
  const questionsOn = (one) => subjects(one, whole).map((subject) => nameIn(whole, subject));
  // A screen that can show the whole project opens on that, and any other keeps to the question.
  const address = (one) =>
    link({
      project,
      view: one.name,
      question: !one.about && questionsOn(one).includes(question) ? question : null,
    });
  const tab = (text, one, isCurrent) =>
    el("a", { href: address(one), "aria-current": isCurrent && "page" }, text);
  const groups = Map.groupBy(
    whole ? screens.filter((one) => one.title && suits(one, whole)) : [],
    (one) => one.group,
  );
  const siblings = groups.get(screen.group) ?? [];
  const hasPicker = whole && hasSeveral(whole) && screen.about !== "whole";
  return [
    el(
      "div",
      { class: "masthead" },
      brand(),
      projects.length > 0 &&
        chooser(
          "Project",
          whole ? project : "",
          (name) => link({ project: name, view: suits(screen, named(name)) ? section : null }),
          !whole && el("option", { value: "", disabled: true }, "Choose a project"),
          projects.map((one) => option(one.name)),
        ),
      whole &&
        el(
          "nav",
          { "aria-label": "Sections" },
          [...groups].map(([group, [first]]) => tab(group, first, group === screen.group)),
        ),
      el(
        "div",
        { class: "account" },
        can("create") && el("a", { href: link({ view: "new" }) }, "New project"),
        el("button", { class: "quiet", onclick: signOut }, "Sign out"),
      ),
    ),
    (siblings.length > 1 || hasPicker) &&
      el(
        "div",
        { class: "screens" },
        siblings.length > 1 &&
          el(
            "nav",
            { "aria-label": screen.group },
            siblings.map((one) => tab(one.title, one, one.name === section)),
          ),
        hasPicker &&
          el(
            "label",
            { class: "question" },
            "Question",
            chooser(
              "Question",
              question ?? "",
              (name) => link({ project, view: section, question: name, task: here().task }),
              questionsOn(screen).map((name) => option(name ?? "", name ?? "All questions")),
            ),
          ),
      ),
  ];
}
