// Signing in, choosing a project and a section, and keeping the page fresh.

import { call, key, projectApi } from "./api.js";
import { card, el, empty, shown } from "./dom.js";
import annotators from "./views/annotators.js";
import disputes from "./views/disputes.js";
import gold from "./views/gold.js";
import models from "./views/models.js";
import overview from "./views/overview.js";

const REFRESH_MILLISECONDS = 5000;
const VIEWS = new Map(Object.entries({ overview, annotators, disputes, gold, models }));
const [view, tabs, chooser, signOut, trouble] = [
  "view",
  "tabs",
  "project",
  "sign-out",
  "trouble",
].map((id) => document.getElementById(id));

let latest = 0;
let isDrawing = false;
let drawnFor = null;

// Where the user is lives in the fragment, so that a task or an annotator can be linked to.
const here = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function link(place) {
  const given = Object.entries(place).filter(([, value]) => value != null);
  return `#${new URLSearchParams(given)}`;
}

async function allProjects() {
  const projects = [];
  let cursor = null;
  do {
    const page = await call("", { query: { cursor, limit: 10000 } });
    projects.push(...page.projects);
    cursor = page.next_cursor;
  } while (cursor);
  return projects;
}

async function draw() {
  if (!key.get()) return askForKey();
  const turn = ++latest;
  const place = here();
  isDrawing = true;
  try {
    const projects = await allProjects();
    const project = projects.find((one) => one.name === place.project) ?? projects[0];
    const section = VIEWS.has(place.view) ? place.view : "overview";
    const to = (more) => link({ project: project.name, view: section, ...more });
    // What is shown by default is written into the address, so a refresh cannot swap it mid-click.
    const pin = (more) => turn === latest && history.replaceState(null, "", to(more));
    const content = project
      ? await VIEWS.get(section)({ project, place, to, pin, api: projectApi(project.name) })
      : empty("There are no projects yet. Create one, or run labelfuse import.");
    if (turn !== latest) return;
    drawHeader(projects, project, section);
    replace(view, content);
    view.className = section;
    trouble.hidden = true;
  } catch (error) {
    if (turn !== latest) return;
    if (error.status === 401 || error.status === 403) return askForKey(error.message);
    Object.assign(trouble, { textContent: `${error.message} Trying again.`, hidden: false });
  } finally {
    if (turn === latest) isDrawing = false;
  }
}

// Only if something differs, and keeping the user's place in each list.
function replace(parent, content) {
  const fresh = el("div", {}, content);
  const isSame = (node, at) => node.isEqualNode(parent.childNodes[at]);
  const isAlike = fresh.childNodes.length === parent.childNodes.length;
  if (drawnFor === location.hash && isAlike && [...fresh.childNodes].every(isSame)) return;
  const offsets = [...parent.querySelectorAll(".scrolls")].map((one) => one.scrollTop);
  parent.replaceChildren(...fresh.childNodes);
  parent.querySelectorAll(".scrolls").forEach((one, at) => (one.scrollTop = offsets[at] ?? 0));
  if (parent === view) drawnFor = location.hash;
}

function drawHeader(projects, project, section) {
  replace(
    chooser,
    projects.map((one) => el("option", { value: one.name }, one.name)),
  );
  chooser.value = project?.name;
  chooser.hidden = !project;
  signOut.hidden = false;
  document.title = project ? `${project.name} · labelfuse` : "labelfuse";
  const tab = (name) =>
    el(
      "a",
      {
        href: link({ project: project.name, view: name }),
        "aria-current": name === section && "page",
      },
      name,
    );
  replace(tabs, project && [...VIEWS.keys()].map(tab));
}

function askForKey(cause) {
  key.clear();
  latest += 1;
  isDrawing = false;
  chooser.hidden = signOut.hidden = trouble.hidden = true;
  tabs.replaceChildren();
  const field = el("input", {
    type: "password",
    "aria-label": "Key",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
  });
  function onsubmit(event) {
    event.preventDefault();
    key.set(field.value.trim());
    draw();
  }
  const form = el("form", { onsubmit }, field, el("button", { class: "primary" }, "Sign in"));
  const note = "Any key that can read will do. Changes need one that can write or administer.";
  view.className = "sign-in";
  view.replaceChildren(
    card("Sign in", { note }, form, shown(cause && el("p", { class: "banner bad" }, cause))),
  );
  field.focus();
}

function refresh() {
  const isInUse = document.activeElement.matches("input, select") || !getSelection().isCollapsed;
  if (key.get() && !document.hidden && !isDrawing && !isInUse) draw();
}

chooser.addEventListener("change", () => {
  location.hash = link({ project: chooser.value, view: here().view });
  chooser.blur();
});
signOut.addEventListener("click", () => askForKey());
addEventListener("hashchange", draw);
addEventListener("redraw", draw);
setInterval(refresh, REFRESH_MILLISECONDS);
draw();
