// How numbers, times and users' names are written.

import { el } from "../core/dom.js";

export const count = (value) => value.toLocaleString("en");

export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export const percent = (value, digits = 0) =>
  value == null ? "–" : `${(100 * value).toFixed(digits)}%`;

// A setting, with all the digits that it was given.
export const inPoints = (value) => String(Number((100 * value).toPrecision(12)));

export const share = (value) => `${inPoints(value)}%`;

// A lower bound is rounded down, or the screen would claim more than was proved.
export const proved = (low) => percent(Math.floor(1000 * low + 1e-9) / 1000, 1);

export const range = (ends, digits = 0) => ends.map((end) => percent(end, digits)).join(" to ");

export function signed(value, digits = 0) {
  const size = Math.abs(value).toFixed(digits);
  return `${value < 0 && Number(size) ? "−" : "+"}${size}`;
}

export const signedPercent = (value) => `${signed(100 * value)}%`;

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

export const words = (name) => name.replaceAll("_", " ");

export function ago(moment) {
  const seconds = (new Date(moment) - Date.now()) / 1000;
  const unit = [
    ["day", 86400],
    ["hour", 3600],
    ["minute", 60],
  ].find(([, size]) => Math.abs(seconds) >= size);
  const nearby = seconds > 5 ? "within a minute" : "just now";
  const text = unit
    ? new Intl.RelativeTimeFormat("en").format(Math.trunc(seconds / unit[1]), unit[0])
    : nearby;
  return el("time", { datetime: moment, title: new Date(moment).toLocaleString() }, text);
}

// An id or a label. It may be long, or in a script that runs right to left.
export const name = (text) => el("bdi", { class: "name" }, text);

export const muted = (...children) => el("span", { class: "muted" }, children);

export const keyCap = (key) => el("kbd", { "aria-hidden": "true" }, key);

export const pill = (text, tone = "") => el("span", { class: `pill ${tone}` }, text);

export const STATUS_TONES = { done: "good", needs_annotations: "accent", needs_expert: "warn" };

export const statusPill = (status) => pill(words(status), STATUS_TONES[status]);

// "ok" only means that no check found anything, so it is not shown as praise.
const STANDINGS = { ok: ["no flags"], unknown: ["not judged yet"], flagged: ["flagged", "bad"] };

export const standingPill = (standing) => pill(...(STANDINGS[standing] ?? ["never checked"]));
