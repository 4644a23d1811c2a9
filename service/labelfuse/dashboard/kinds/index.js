// All that depends on a project's kind of question. Screens get it as `page.kind`.
//
// The service serves each kind's `view.js` from that kind's Python folder, as `kinds/NAME/view.js`.
// It exports a `title`, and a `view` that gives what differs from `usual` for a project.

import { hasSeveral } from "../core/questions.js";
import { neededByKind } from "../settings.js";
import { usual } from "./usual.js";

// `needs` is the setting that a new question must have.
const load = async ([name, needs]) => [name, { ...(await import(`./${name}/view.js`)), needs }];

export const KINDS = Object.fromEntries(await Promise.all(Object.entries(neededByKind).map(load)));

// Several questions at once have no kind.
export const kindOf = (project) =>
  hasSeveral(project) ? usual : { ...usual, ...KINDS[project.kind].view(project) };
