// "Which one of these classes?" A label is the name of one.

import { el } from "../core/dom.js";
import { action, submit } from "../core/submit.js";
import { nameList } from "../parts/name_list.js";
import { rankedPicker } from "../parts/ranked_picker.js";

export const singleClass = ({ classes }) => ({
  nouns: ["class", "classes"],
  goldPicker: (picking) => rankedPicker("Class", picking),
  blindPicker({ choosing, state }) {
    const choose = (label) => choosing(() => label);
    const { controls, onKey } = nameList(classes, state, {
      noun: "class",
      pick: (event, label) => submit(event, choose(label)),
      button: (label, content, attributes) => action(content, { ...choose(label), attributes }),
    });
    return { controls: [el("h3", {}, "What is its true class?"), controls], onKey };
  },
});
