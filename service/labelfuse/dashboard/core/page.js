// The one way in which a screen is loaded, refreshed and drawn.
//
// A view exports `load(page)`, which changes no label, and `draw(data, page)`, which only builds elements.
// Both get the project, its `kind` and `api`, the `place` in the address, `to` for links, and a `memory` that
// lasts until the user leaves the screen. `load` can `pin` a default into the address, so that no
// refresh swaps it. An action can `go` to another place. On a screen about one question of several,
// `project`, `kind`, `api` and `to` are all that question's.

import { banner, empty } from "../parts/layout.js";
import { noSuchProject, noSuchQuestion, notForThisKind, signIn } from "../parts/welcome.js";
import { allProjects, key, projectApi, Refusal, serviceApi } from "./api.js";
import { el } from "./dom.js";
import * as guard from "./guard.js";
import { brand, header } from "./header.js";
import { clearFailure, clearToast, dropQuestion, sayIgnored } from "./notices.js";
import { patch } from "./patch.js";
import { here, link } from "./place.js";
import { nameIn, subjectsOf } from "./questions.js";
import { can, forgetScopes, learnScopes } from "./scopes.js";

const REFRESH_MILLISECONDS = 5000;
const REST_PER_LOADING_TIME = 5;
const LONGEST_REST_MILLISECONDS = 30_000;
const [top, notes, main] = ["header", "notes", "view"].map((id) => document.getElementById(id));

let screens = [];
let kindOf = null;
let projects = [];
let visit = null; // the user's stay on one screen of one project and question
let drawn = null; // the address that the page shows, and how to build its content
let loading = null;
let trouble = null;
let restUntil = 0;

export function start(allScreens, kindOfProject) {
  [screens, kindOf] = [allScreens, kindOfProject];
  addEventListener("hashchange", () => {
    dropQuestion();
    clearFailure();
    load();
  });
  addEventListener("keydown", (event) => isTypedInVain(event) || forwardShortcut(event));
  document.addEventListener("visibilitychange", refresh);
  // A dashboard that is left open must not keep the service busy.
  setInterval(() => performance.now() >= restUntil && refresh(), REFRESH_MILLISECONDS);
  load();
}

const subjects = (screen, project) => subjectsOf(screen, project, kindOf);

async function refresh() {
  if (!key.get() || document.hidden || loading) return;
  const before = guard.actions();
  await load();
  const after = guard.actions();
  // Another button may have slid under the pointer.
  if (after.some((button, at) => button !== before[at])) guard.settle();
}

export async function load() {
  if (!key.get()) return askForKey();
  loading?.abort();
  const { signal } = (loading = new AbortController());
  const [address, place, began] = [location.hash, here(), performance.now()];
  const screen = screens.find((one) => one.name === place.view) ?? screens[0];
  const isStaying = ["project", "question"].every((part) => visit?.[part] === place[part]);
  if (visit?.screen !== screen || !isStaying) enter(screen, place);
  const hasMoved = drawn?.address !== address;
  const release = hasMoved ? guard.hold() : null;
  const outcome = await read(place, signal).catch((error) => ({ error }));
  release?.();
  if (signal.aborted) return;
  loading = null;
  if (location.hash !== address) return; // the event that starts the next load is on its way
  const rest = REST_PER_LOADING_TIME * (performance.now() - began);
  restUntil = performance.now() + Math.min(rest, LONGEST_REST_MILLISECONDS);
  if (outcome.error) return fail(outcome.error, place, hasMoved);
  if (outcome.place) history.replaceState(null, "", link(outcome.place));
  drawn = { address: location.hash, content: outcome.content, at: new Date() };
  trouble = null;
  const subjectBefore = subject();
  redraw();
  if (hasMoved && subject() !== subjectBefore) turnToSubject({ scroll: subjectBefore !== null });
}

// Nothing of the screen before may stay, or its figures would stand under the new name.
function enter(screen, { project, question }) {
  visit = { screen, project, question, memory: {} };
  drawn = trouble = null;
  guard.releaseAll();
  redraw();
}

async function read(place, signal) {
  projects = await allProjects(signal);
  if (!place.project && !projects.length) visit.screen = screens.find((one) => one.isOutside);
  const { screen } = visit;
  if (screen.isOutside) {
    await learnScopes(projects[0], signal);
    return show({ place: { view: screen.name } }, serviceApi, signal);
  }
  const name = (visit.project ??= projects[0].name);
  const whole = projects.find((one) => one.name === name);
  await learnScopes(whole ?? projects[0], signal);
  if (!whole) return { content: () => noSuchProject(name) };
  const choices = subjects(screen, whole);
  if (!choices.length) return { content: () => notForThisKind(whole, screen.title) };
  const isAsked = (one) => !place.question || nameIn(whole, one) === place.question;
  const project = screen.about === "whole" ? whole : choices.find(isAsked);
  if (!project) return { content: () => noSuchQuestion(name, place.question) };
  const question = (visit.question = nameIn(whole, project));
  const page = { project, kind: kindOf(project), place: { ...place, project: name, question } };
  return show(page, (cancelled) => projectApi(name, question, cancelled), signal);
}

async function show(given, apiOf, signal) {
  const stay = visit;
  const { screen, project, question, memory } = stay;
  const to = (more) => link({ project, view: screen.name, question, ...more });
  const go = (more) => visit === stay && history.pushState(null, "", to(more));
  const page = { ...given, memory, to };
  const data = await screen.view.load({
    ...page,
    api: apiOf(signal),
    pin: (more) => Object.assign(page.place, more),
  });
  const content = () => screen.view.draw(data, { ...page, api: apiOf(), go });
  return { content, place: page.place };
}

function fail(error, place, hasMoved) {
  if (!(error instanceof Refusal)) reportError(error);
  if (error.status === 401 || (error.status === 403 && !projects.length))
    return askForKey(error.message);
  if (place.cursor && error.faults?.some((one) => one.field === "cursor")) {
    history.replaceState(null, "", link({ ...place, cursor: null }));
    return load();
  }
  if (hasMoved || !error.mayPass) drawn = null;
  trouble = error;
  redraw();
}

// Draws again from the data that is loaded, after a change to the view's memory.
export function redraw() {
  if (!visit) return; // an action may end after the user has signed out
  const { screen, project, question } = visit;
  document.title = [screen.title ?? screen.group, project, "labelfuse"].filter(Boolean).join(" · ");
  patch(
    top,
    header({ screens, subjects, screen, projects, project, question, signOut: () => askForKey() }),
  );
  main.className = drawn ? screen.name : "";
  patch(main, drawn ? drawn.content() : !trouble && empty("Loading…"));
  patch(notes, [trouble && troubleNote(), scopeNote()]);
  guard.markActions();
}

function troubleNote() {
  const text = drawn
    ? `These figures are from ${drawn.at.toLocaleTimeString()}, because ${trouble.message}.`
    : `This page cannot be shown: ${trouble.message}.`;
  return el("p", { class: "banner bad", role: "alert" }, text, trouble.mayPass && " Trying again.");
}

function scopeNote() {
  const scopes = new Set(guard.actions().map((button) => button.dataset.needs));
  const missing = [...scopes].filter((scope) => !can(scope)).sort();
  const named = `${missing.join(" and ")} scope${missing.length > 1 ? "s" : ""}`;
  return (
    missing.length > 0 &&
    banner("", `Some actions are disabled, because this key lacks the ${named}.`)
  );
}

// The card that the address is about, such as the chosen task.
const subject = () => main.querySelector("[data-subject]");

function turnToSubject({ scroll }) {
  const offset = subject()?.getBoundingClientRect().top;
  if (scroll && (offset < 0 || offset > innerHeight / 2)) subject().scrollIntoView();
  if (!document.activeElement.matches("input, select")) subject()?.focus({ preventScroll: true });
}

export function recoverFocus() {
  if (document.activeElement === document.body) (subject() ?? main).focus({ preventScroll: true });
}

// What is typed about a task that is being replaced would vanish with it.
function isTypedInVain(event) {
  const isOnSubject = subject() && event.target.closest("[data-subject], body:not(:focus-within)");
  const isText = guard.isPlainKey(event) && /^\S$/u.test(event.key);
  if (!(guard.isWorking() && isOnSubject && isText)) return false;
  event.preventDefault();
  if (!event.repeat) sayIgnored();
  return true;
}

// A view's keys work wherever the focus is, unless another control is using them.
function forwardShortcut(event) {
  const listener = main.querySelector("[data-shortcuts]");
  const control = event.target.closest("input, select, textarea, dialog");
  if (!listener || (control && !listener.contains(control))) return;
  listener.dispatchEvent(new CustomEvent("shortcut", { detail: event }));
}

function askForKey(cause) {
  key.clear();
  forgetScopes();
  loading?.abort();
  visit = drawn = loading = trouble = null;
  projects = [];
  dropQuestion();
  clearToast();
  document.title = "labelfuse";
  patch(top, el("div", { class: "masthead" }, brand()));
  patch(notes, null);
  main.className = "sign-in";
  function useKey(secret) {
    key.set(secret);
    load();
  }
  patch(main, signIn(cause, useKey));
  guard.releaseAll();
  main.querySelector("input").focus();
}
