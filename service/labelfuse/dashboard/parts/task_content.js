// The thing that is being judged: a task's text, images, audio and metadata.

import { el } from "../core/dom.js";
import { name } from "./format.js";
import { facts } from "./layout.js";
import { linkedMedia, showMedia } from "./media.js";

export function taskContent({ text, metadata }, { shownElsewhere } = {}) {
  const media = linkedMedia(metadata);
  // A file's name often gives its class away, so the link to what is shown is left out.
  const shown = new Set(media.filter((one) => one.isAllowed).map((one) => one.link));
  const withoutShown = (_, value) => (shown.has(value) ? "…" : value);
  const entry = ([key, value]) => [
    name(key),
    name(typeof value === "string" ? value : JSON.stringify(value, withoutShown)),
  ];
  const entries = Object.entries(metadata ?? {}).filter(
    ([, value]) => !shown.size || ![value].flat().every((one) => shown.has(one)),
  );
  return [
    text && el("blockquote", { dir: "auto" }, text),
    showMedia(media.filter((one) => one.link !== shownElsewhere?.link)),
    entries.length > 0 && facts(entries.map(entry)),
  ];
}
