// The project's chooser and the two rows of navigation.

import { el } from "./dom.js";
import { link } from "./place.js";

export const brand = () =>
  el("a", { class: "brand", href: "#" }, el("img", { src: "icon.svg", alt: "" }), "labelfuse");

export function header({ screens, suits, screen, projects, project, signOut }) {
  const names = projects.map((one) => one.name);
  const isKnown = names.includes(project);
  const named = (name) => projects.find((one) => one.name === name);
  const section = screen.parent ?? screen.name;
  const tab = (text, { name }, isCurrent) =>
    el("a", { href: link({ project, view: name }), "aria-current": isCurrent && "page" }, text);
  const groups = Map.groupBy(
    screens.filter((one) => one.title && suits(one, named(project))),
    (one) => one.group,
  );
  const siblings = groups.get(screen.group);
  function switchTo({ target }) {
    const name = target.value;
    target.blur(); // or the next screen's keys would choose yet another project
    location.hash = link({ project: name, view: suits(screen, named(name)) ? section : null });
  }
  const option = (name) => el("option", { value: name, "data-key": name }, name);
  const chooser = el(
    "select",
    {
      "aria-label": "Project",
      "data-value": isKnown ? project : "",
      onchange: switchTo,
    },
    !isKnown && el("option", { value: "", disabled: true }, "Choose a project"),
    names.map(option),
  );
  return [
    el(
      "div",
      { class: "masthead" },
      brand(),
      names.length > 0 && chooser,
      isKnown &&
        el(
          "nav",
          { "aria-label": "Sections" },
          [...groups].map(([group, [first]]) => tab(group, first, group === screen.group)),
        ),
      el("button", { class: "quiet sign-out", onclick: signOut }, "Sign out"),
    ),
    isKnown &&
      siblings.length > 1 &&
      el(
        "nav",
        { class: "screens", "aria-label": screen.group },
        siblings.map((one) => tab(one.title, one, one.name === section)),
      ),
  ];
}
