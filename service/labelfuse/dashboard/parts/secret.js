import { el } from "../core/dom.js";
import { redraw } from "../core/page.js";
import { card } from "./layout.js";

// A secret that the service gives once. It lives in the screen's memory until `forget` drops it.
export function secretCard(title, secret, why, forget) {
  function onclick() {
    forget();
    redraw();
  }
  return card(
    title,
    {
      wide: true,
      note: `Copy it now. It is shown only this once, and ${why}.`,
      actions: el("button", { onclick }, "I have copied it"),
      attributes: { "data-key": secret },
    },
    el("pre", { class: "secret" }, secret),
  );
}
