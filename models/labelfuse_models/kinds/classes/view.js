// "Which one of these classes?" A label is the name of one.

import { el } from "../../core/dom.js";
import { action, submit } from "../../core/submit.js";
import { nameList } from "../../parts/name_list.js";
import { rankedPicker } from "../../parts/ranked_picker.js";
import { usual } from "../usual.js";

export const title = "One class";

export const view = ({ classes }) => ({
  nouns: ["class", "classes"],
  trainingExport: usual.trainingExport.with(
    2,
    "What a classifier trains on. Only tasks with text. They come from the bayes method, which keeps the crowd's disagreement, and not from the live model, so their classes can differ from the labels.",
  ),
  summarises: true,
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
