// Everything on the page is built here. Strings only ever become text nodes, never markup.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...shown(children));
  return element;
}

export const shown = (children) =>
  [children].flat(Infinity).filter((child) => child !== false && child != null);

export const el = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const count = (value) => value.toLocaleString("en");

export const percent = (value, digits = 0) =>
  value == null ? "–" : `${(100 * value).toFixed(digits)}%`;

export const range = (accuracy) => accuracy.interval.map((end) => percent(end)).join(" to ");

export const words = (name) => name.replaceAll("_", " ");

export function ago(moment) {
  const seconds = (Date.now() - new Date(moment)) / 1000;
  const unit = [
    ["day", 86400],
    ["hour", 3600],
    ["minute", 60],
  ].find(([, size]) => seconds >= size);
  const text = unit
    ? new Intl.RelativeTimeFormat("en").format(-Math.floor(seconds / unit[1]), unit[0])
    : "just now";
  return el("time", { datetime: moment, title: new Date(moment).toLocaleString() }, text);
}

// An id or a label. It may be long, or in a script that runs right to left.
export const name = (text) => el("bdi", { class: "name" }, text);

export const muted = (...children) => el("span", { class: "muted" }, children);

export const pill = (text, tone = "") => el("span", { class: `pill ${tone}` }, text);

export const empty = (...children) => el("p", { class: "empty" }, children);

export function card(title, { note, actions, wide } = {}, ...children) {
  const heading = el("div", {}, el("h2", {}, title), note && el("p", { class: "muted" }, note));
  const top = el("div", { class: "top" }, heading, el("div", { class: "actions" }, actions));
  return el("section", { class: wide ? "card wide" : "card" }, top, children);
}

// A heading that starts with ">" is that of a column of numbers.
export function table(headings, rows) {
  const side = (at) => ({ class: headings[at].startsWith(">") && "number" });
  const head = headings.map((text, at) => el("th", side(at), text.replace(/^>/, "")));
  const body = rows.map((cells) =>
    el(
      "tr",
      {},
      cells.map((one, at) => el("td", side(at), one)),
    ),
  );
  const whole = el("table", {}, el("thead", {}, el("tr", {}, head)), el("tbody", {}, body));
  return el("div", { class: "scrolls" }, whole);
}

let toastTimer;

export function toast(text, tone = "") {
  const box = document.getElementById("toast");
  Object.assign(box, { textContent: text, className: tone, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), 6000);
}

// `work` may return what to tell the user. The page is redrawn after it.
export function action(label, work, attributes = {}) {
  async function onclick({ currentTarget: button, detail: clicks }) {
    if (clicks > 1) return; // by now another task may be under the pointer
    button.disabled = true;
    try {
      const outcome = await work();
      if (outcome) toast(outcome);
    } catch (error) {
      toast(error.message, "bad");
    }
    button.disabled = false;
    dispatchEvent(new Event("redraw"));
  }
  return el("button", { ...attributes, onclick }, label);
}
