// The images and audio that a task's metadata links to, from the hosts that the operator allows.

import { el } from "../core/dom.js";
import { redraw } from "../core/page.js";
import { mediaHosts } from "../settings.js"; // made by the service, from LABELFUSE_MEDIA_HOSTS
import { name } from "./format.js";
import { footnote } from "./layout.js";

const MOST_SHOWN = 8;
const USUAL_PORTS = { "http:": 80, "https:": 443 };
const KINDS = [
  {
    kind: "image",
    extension: /\.(avif|bmp|gif|jpe?g|png|svg|webp)$/i,
    key: /image|img|photo|picture|thumbnail/i,
  },
  {
    kind: "audio",
    extension: /\.(aac|flac|m4a|mp3|oga|ogg|opus|wav|weba)$/i,
    key: /audio|recording|sound/i,
  },
];

const failed = new Set();

function isAllowed(url) {
  const port = Number(url.port) || USUAL_PORTS[url.protocol];
  return mediaHosts
    .map((one) => one.toLowerCase().split(":"))
    .some(([host, only = port]) => host === url.hostname && Number(only) === port);
}

// Each string at any depth, with the keys that lead to it.
function strings(value, keys = []) {
  if (typeof value === "string") return [[keys.join(" "), value]];
  return Object.entries(value ?? {}).flatMap(([key, inner]) => strings(inner, [...keys, key]));
}

function asMedium([keys, link]) {
  if (!/^\s*https?:\/\//i.test(link) || !URL.canParse(link)) return [];
  const url = new URL(link);
  const found =
    KINDS.find((one) => one.extension.test(url.pathname)) ??
    KINDS.find((one) => one.key.test(keys));
  // Browsers load nothing from a link with a password in it.
  if (!found || url.username || url.password) return [];
  return [{ kind: found.kind, link, url, isAllowed: isAllowed(url) }];
}

export function linkedMedia(metadata) {
  const byLink = new Map(
    strings(metadata)
      .flatMap(asMedium)
      .map((one) => [one.link, one]),
  );
  const { true: allowed = [], false: refused = [] } = Object.groupBy(
    byLink.values(),
    (one) => one.isAllowed,
  );
  return [...allowed.slice(0, MOST_SHOWN), ...refused];
}

export const firstImage = (metadata) =>
  linkedMedia(metadata).find((one) => one.isAllowed && one.kind === "image");

export function showMedia(media) {
  const allowed = media.filter((one) => one.isAllowed);
  const refused = new Set(media.filter((one) => !one.isAllowed).map((one) => one.url.host));
  return [
    allowed.length > 0 && el("div", { class: "media" }, allowed.map(frame)),
    refused.size > 0 &&
      footnote(
        "Images and audio from ",
        name([...refused].join(", ")),
        " are not shown, because the service's LABELFUSE_MEDIA_HOSTS does not list them.",
      ),
  ];
}

// Its height is fixed, so that no button moves when the file arrives or fails. Neither element
// fetches while it is off the page, since every redraw builds one and throws it away.
function frame({ kind, url: { href, host } }) {
  function mark(change) {
    failed[change](href);
    redraw();
  }
  const source = { src: href, onerror: () => mark("add") };
  const content = () =>
    kind === "image"
      ? el(
          "a",
          { href, target: "_blank", rel: "noreferrer", title: "Open at full size", tabindex: -1 },
          el("img", { loading: "lazy", alt: "The task's image", ...source }),
        )
      : el("audio", {
          preload: "none",
          controls: true,
          "aria-label": "The task's audio",
          ...source,
        });
  const failure = () => [
    footnote(`The ${kind} from `, name(host), " did not load."),
    el("button", { onclick: () => mark("delete") }, "Try again"),
  ];
  return el("div", { class: kind, "data-key": href }, failed.has(href) ? failure() : content());
}

// Returns whether the key was used.
export function playOnSpace(event) {
  return (
    event.key === " " &&
    !event.target.matches("button, audio, [type=checkbox]") &&
    playOrPause(event)
  );
}

export function playOrPause(event) {
  const audio = document.querySelector("main audio");
  if (!audio) return false;
  event.preventDefault();
  if (event.repeat) return true;
  // A file that cannot be played also raises the element's error, which shows it.
  if (audio.paused) audio.play().catch(() => {});
  else audio.pause();
  return true;
}
