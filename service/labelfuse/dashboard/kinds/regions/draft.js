// The spans or boxes that an expert is working on. A rejected one stays, so that it can come back.

import { redraw } from "../../core/page.js";
import { can } from "../../core/scopes.js";

const MOST_OFFERED = 20; // of those that are not in the label

// Only the list scrolls, since the page must hold still under a drag.
function revealChosen() {
  const row = document.querySelector(".regions [aria-current]")?.closest("tr");
  const list = row?.closest(".scrolls");
  if (!row) return;
  const [own, shown] = [row, list].map((one) => one.getBoundingClientRect());
  if (own.top < shown.top || own.bottom > shown.bottom)
    list.scrollTop += own.top - shown.top - shown.height / 3;
}

// `state` outlives redraws, and `numbers` names the fields that place a region.
export function draftIn(state, { numbers, classes, merged }, { estimate, gold } = {}) {
  const plain = (one) => Object.fromEntries([...numbers, "class"].map((it) => [it, one[it]]));
  const identity = (one) => JSON.stringify(plain(one));
  function atFirstSight() {
    const kept = gold ?? estimate?.label ?? [];
    const likeliest = (estimate?.alternatives ?? []).toSorted(
      (a, b) => b.probability - a.probability,
    );
    const all = [...kept, ...(estimate?.label ?? []), ...likeliest.slice(0, MOST_OFFERED)];
    const isKept = new Set(kept.map(identity));
    return [...new Map(all.map((one) => [identity(one), one])).values()]
      .map((one, id) => ({ ...one, id, isKept: isKept.has(identity(one)) }))
      .sort((one, other) => one[numbers[0]] - other[numbers[0]]);
  }
  // Fixed at first sight, so that no refresh changes what a click will store.
  state.regions ??= atFirstSight();
  state.earlier ??= [];
  const present = (name) => (classes.includes(name) ? name : (merged[name] ?? classes[0]));
  for (const one of state.regions) one.class = present(one.class);

  function show(more) {
    Object.assign(state, more);
    state.typed = state.earlier.length > 0; // the Review screen then leaves Ctrl+Z to the draft
    redraw();
    revealChosen();
  }
  // A drag makes many changes, and all but its first are `goingOn`.
  function replace(regions, { goingOn, ...more } = {}) {
    if (!can("write")) return;
    if (!goingOn) state.earlier.push(state.regions);
    show({ regions, ...more });
  }
  const changed = (id, change) =>
    state.regions.map((one) => (one.id === id ? { ...one, ...change } : one));
  const newClass = present(state.newClass);
  return {
    state,
    classes,
    regions: state.regions,
    chosen: state.regions.find((one) => one.id === state.chosen),
    newClass,
    label: () => state.regions.filter((one) => one.isKept).map(plain),
    choose: (id) => show({ chosen: id, isRedrawing: false }),
    useClass: (name) => show({ newClass: name }),
    redrawChosen: (id) =>
      show({ chosen: id, isRedrawing: !(state.isRedrawing && state.chosen === id) }),
    keep: (id, isKept) => replace(changed(id, { isKept }), { chosen: id }),
    // The crowd's probability was of the region as it stood.
    adjust: (id, change, how) =>
      replace(changed(id, { ...change, isKept: true, probability: null }), { chosen: id, ...how }),
    // Gives the id of the region that is now at this place.
    mark(place) {
      const id = state.isRedrawing ? state.chosen : state.regions.length;
      const regions = state.isRedrawing
        ? changed(id, { ...place, isKept: true, probability: null })
        : [...state.regions, { ...place, class: newClass, id, isKept: true }];
      replace(regions, { chosen: id, isRedrawing: false });
      return id;
    },
    undo: () => state.earlier.length && show({ regions: state.earlier.pop(), isRedrawing: false }),
  };
}
