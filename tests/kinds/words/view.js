import { form } from "../../core/submit.js";
import { input } from "../../parts/fields.js";
import { rankedPicker } from "../../parts/ranked_picker.js";

export const title = "A word";

export const view = () => ({
  goldPicker: (picking) => rankedPicker("Word", picking),
  blindPicker: ({ choosing }) => ({
    controls: form(
      "Save",
      choosing((values) => values.get("word")),
      input("Its word", "word", { required: true }),
    ),
    onKey: () => {},
  }),
});
