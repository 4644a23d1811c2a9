// Fields of forms, and the controls that only change the address.

import { el } from "../core/dom.js";

const labelled = (text, control, look = "") =>
  el("label", { class: `field ${look}`, "data-key": text }, el("span", {}, text), control);

export const input = (text, name, { look, ...attributes } = {}) =>
  labelled(text, el("input", { name, ...attributes }), look);

// The name of a project or a release.
export const SHORT_NAME = {
  required: true,
  pattern: "\\s*[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}\\s*",
  title: "Up to 64 letters, digits, dots, hyphens and underscores",
};

// Why an admin does something. It goes into the audit log.
export const reasonField = (text) =>
  input(text, "reason", { maxlength: 1000, placeholder: "Optional", look: "grows" });

export const reasonIn = (values) => values.get("reason").trim() || null;

export const textarea = (text, name, content, attributes) =>
  labelled(text, el("textarea", { name, spellcheck: "false", ...attributes }, content), "whole");

export const checkbox = (text, name, value = "on", checked = false) =>
  el(
    "label",
    { class: "check", "data-key": `${name} ${value}` },
    el("input", { type: "checkbox", name, value, checked }),
    text,
  );

// Each option is [value, text].
export function select(text, name, options, attributes) {
  const option = ([value, shown]) => el("option", { value, "data-key": value }, shown);
  return labelled(
    text,
    el("select", { name, "aria-label": text, ...attributes }, options.map(option)),
  );
}

export const suggestions = (id, values) =>
  el(
    "datalist",
    { id },
    values.map((value) => el("option", { value, "data-key": value })),
  );

// `address` makes the link for a value.
export const chooser = (text, value, options, address) =>
  select(text, text, options, {
    "data-value": value,
    onchange: ({ target }) => (location.hash = address(target.value)),
  });

export function finder(text, value, address, attributes) {
  function onsubmit(event) {
    event.preventDefault();
    const typed = new FormData(event.target).get("wanted");
    location.hash = address(typed.trim() ? typed : null);
  }
  const field = el("input", {
    type: "search",
    name: "wanted",
    placeholder: text,
    "aria-label": text,
    maxlength: 256,
    "data-value": value,
    ...attributes,
  });
  return el(
    "form",
    { class: "finder", onsubmit, autocomplete: "off" },
    field,
    el("button", {}, "Show"),
  );
}
