// "Where in this image is each object, and of which class?"

import { el } from "../../core/dom.js";
import { redraw } from "../../core/page.js";
import { select } from "../../parts/fields.js";
import { muted, percent, signedPercent } from "../../parts/format.js";
import { footnote, inline } from "../../parts/layout.js";
import { firstImage } from "../../parts/media.js";
import { taskContent } from "../../parts/task_content.js";
import { learnUnit, UNITS } from "./units.js";
import { colourOf } from "../regions/colours.js";
import { regionsKind } from "../regions/kind.js";

const LEAST_DRAG_PIXELS = 4;
const BLANK_PIXELS = 100;
const CORNERS = ["top left", "top right", "bottom left", "bottom right"];

const sizes = new Map(); // of the images, by link. Null for one that did not load
const corrected = new Map(); // the units that the user chose, by question and task

export const title = "Boxes on an image";

export function view(project) {
  const { classes } = project;
  const key = ({ task }) => JSON.stringify([project.id, task]);
  const sceneOf = (task) => scene(task, corrected.get(key(task)) ?? task.unit);
  const useUnit = (task) => (unit) => corrected.set(key(task), unit);
  return {
    ...regionsKind(project, {
      nouns: ["box", "boxes"],
      numbers: ["x", "y", "width", "height"],
      surface: (task, draft) => surface(task, sceneOf(task), draft, useUnit(task)),
      isShown: ({ metadata }) => Boolean(firstImage(metadata)),
      describe: (_box, _task, at) => `Box ${at + 1}`,
      begin: (task) => sceneOf(task).between([0.25, 0.25], [0.75, 0.75]),
      traits: [
        [
          "edge_error",
          "Edge error",
          percent,
          "How far their edges scatter, as a share of the box.",
        ],
        ["margin", "Margin", signedPercent, "Above 0 they draw wide, and below it tight."],
      ],
    }),
    prepare: learnUnit,
    content: (task) => taskContent(task, { shownElsewhere: firstImage(task.metadata) }),
    showAnswer(label, task) {
      const view = sceneOf(task);
      const drawn = label.map((one) => frame(one, view, classes));
      return [view.canvas({ class: "canvas small" }, drawn), !label.length && muted("no boxes")];
    },
    rightMeans: () =>
      "A label counts as right only if its boxes and the true ones pair off, each pair with one class and an IoU of at least 0.5.",
    trainingFormats: { coco: ["COCO", "json"], yolo: ["YOLO", "zip"] },
  };
}

// A task's image, and how places on it, as shares of its sides, turn into the task's numbers.
function scene({ metadata, extent = [0, 0] }, unit) {
  const link = firstImage(metadata)?.url.href;
  const { whole, digits } = UNITS[unit];
  const stated = [metadata?.width, metadata?.height].map(Number);
  const aroundBoxes = extent.map((one) => Math.max(whole ? 0 : 1.05 * one, BLANK_PIXELS));
  // The numbers may be of a larger original than the image that is linked.
  const pixels = stated.every((one) => one > 0) ? stated : (sizes.get(link) ?? aroundBoxes);
  const sides = whole ? [whole, whole] : pixels;
  const rounded = (share, axis) => Number((share * sides[axis]).toFixed(digits));
  function learn(size) {
    if (String(sizes.get(link)) === String(size)) return;
    sizes.set(link, size);
    redraw();
  }
  const image = () =>
    link &&
    sizes.get(link) !== null &&
    el("img", {
      loading: "lazy", // or each that a redraw throws away would be fetched
      alt: "The task's image",
      draggable: "false",
      src: link,
      "data-key": link,
      onload: ({ target }) => learn([target.naturalWidth, target.naturalHeight]),
      onerror: () => learn(null),
    });
  const ratio = pixels[0] / pixels[1];
  return {
    link,
    unit,
    // Until a size is known, a drag would give wrong pixels.
    isReady: Boolean(whole || stated.every((one) => one > 0) || !link || sizes.get(link)),
    shares: ({ x, y, width, height }) =>
      [x, y, width, height].map((one, at) => one / sides[at % 2]),
    between(from, to) {
      const [x, y] = [0, 1].map((axis) => rounded(Math.min(from[axis], to[axis]), axis));
      const [width, height] = [0, 1].map((axis) =>
        Math.max(rounded(Math.abs(to[axis] - from[axis]), axis), 10 ** -digits),
      );
      return { x, y, width, height };
    },
    canvas: (attributes, ...children) =>
      el(
        "div",
        { ...attributes, style: { aspectRatio: String(ratio), maxWidth: `${65 * ratio}vh` } },
        image(),
        children,
      ),
  };
}

function frame(box, view, classes, { title, isChosen } = {}) {
  const [left, top, width, height] = view.shares(box).map((share) => percent(share, 3));
  const colour = colourOf(classes, box.class);
  const look = ["box", box.isKept === false && "rejected", isChosen && "chosen"];
  return el(
    "div",
    {
      class: look.filter(Boolean).join(" "),
      "data-key": box.id,
      title: box.class,
      style: { left, top, width, height, color: colour },
    },
    title && el("span", { style: { background: colour } }, title),
    isChosen && CORNERS.map((corner) => el("i", { "data-corner": corner })),
  );
}

function surface(task, view, draft, useUnit) {
  const { regions, classes, chosen, state } = draft;
  const drawn = regions.map((one, at) =>
    frame(one, view, classes, {
      title:
        (one.isKept || one === chosen) && `${at + 1}${classes.length > 1 ? ` ${one.class}` : ""}`,
      isChosen: one === chosen,
    }),
  );
  function onchange({ target }) {
    useUnit(target.value);
    redraw();
  }
  function retry() {
    sizes.delete(view.link);
    redraw();
  }
  const units = Object.entries(UNITS).map(([unit, { title }]) => [unit, title]);
  const own = { class: "canvas", tabindex: -1, "data-key": task.task };
  return [
    view.canvas({ ...own, ...(view.isReady && dragging(view, draft)) }, drawn),
    inline(
      !view.link && footnote("This task has no image that can be shown."),
      sizes.get(view.link) === null && [
        footnote("The image did not load."),
        el("button", { onclick: retry }, "Try again"),
      ],
      footnote(
        state.isRedrawing
          ? "Drag out the place of the chosen box."
          : "Drag to add a box. Click one to move it or its corners. A dashed one is not accepted.",
      ),
      task.metadata?.unit !== view.unit &&
        select("Its numbers are", "unit", units, { "data-value": view.unit, onchange }),
    ),
    !task.metadata?.unit &&
      view.unit !== "pixels" &&
      footnote(`COCO and YOLO take them for pixels until the metadata has the unit ${view.unit}.`),
  ];
}

// A drag moves the chosen box or its corner if it starts there, and otherwise draws a new one.
function dragging(view, draft) {
  const { state, chosen, regions } = draft;
  const within = (share, most = 1) => Math.max(Math.min(share, most), 0);
  function point({ currentTarget, clientX, clientY }) {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    return [within((clientX - left) / width), within((clientY - top) / height)];
  }
  function holds(box, [x, y]) {
    const [left, top, width, height] = view.shares(box);
    return left <= x && x <= left + width && top <= y && y <= top + height;
  }
  function begin(event) {
    const from = point(event);
    const { corner } = event.target.dataset;
    if (!chosen || state.isRedrawing || !(corner || holds(chosen, from)))
      return { place: (to) => view.between(from, to) };
    const [left, top, width, height] = view.shares(chosen);
    const opposite = [left + width * /left/.test(corner), top + height * /top/.test(corner)];
    function moved(to) {
      const x = within(left + to[0] - from[0], 1 - width);
      const y = within(top + to[1] - from[1], 1 - height);
      return {
        ...view.between([x, y], [x + width, y + height]),
        width: chosen.width,
        height: chosen.height,
      };
    }
    return { id: chosen.id, place: corner ? (to) => view.between(opposite, to) : moved };
  }
  return {
    onpointerdown(event) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      state.drag = { ...begin(event), start: [event.clientX, event.clientY] };
    },
    onpointermove(event) {
      const { drag } = state;
      if (!drag) return;
      const { start, goingOn } = drag;
      const distance = Math.hypot(event.clientX - start[0], event.clientY - start[1]);
      if (!goingOn && distance < LEAST_DRAG_PIXELS) return;
      drag.goingOn = true;
      const place = drag.place(point(event));
      if (drag.id == null) drag.id = draft.mark(place);
      else draft.adjust(drag.id, place, { goingOn });
    },
    onpointerup(event) {
      const isClick = state.drag && !state.drag.goingOn;
      state.drag = null;
      if (!isClick) return;
      // The smallest first, and each further click goes on to the next that lies there.
      const area = (one) => one.width * one.height;
      const here = regions
        .filter((one) => holds(one, point(event)))
        .sort((a, b) => area(a) - area(b));
      draft.choose(here[here.indexOf(chosen) + 1]?.id);
    },
    onpointercancel: () => (state.drag = null),
  };
}
