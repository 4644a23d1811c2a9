// All that depends on a project's kind of question. Screens get it as `page.kind`.

import { hasSeveral } from "../core/questions.js";
import { boxes } from "./boxes.js";
import { comparison } from "./comparison.js";
import { rating } from "./rating.js";
import { singleClass } from "./single_class.js";
import { spans } from "./spans.js";
import { tags } from "./tags.js";
import { transcript } from "./transcript.js";
import { usual } from "./usual.js";

// Each has what an answer is, and the setting that a new question `needs`.
export const KINDS = {
  class: { make: singleClass, title: "One class", needs: "classes" },
  tags: { make: tags, title: "Any number of tags", needs: "classes" },
  rating: { make: rating, title: "A rating", needs: "scale" },
  comparison: { make: comparison, title: "The better of two" },
  spans: { make: spans, title: "Spans of a text", needs: "classes" },
  boxes: { make: boxes, title: "Boxes on an image", needs: "classes" },
  transcript: { make: transcript, title: "A transcript" },
};

// Several questions at once have no kind.
export const kindOf = (project) =>
  hasSeveral(project) ? usual : { ...usual, ...KINDS[project.kind].make(project) };
