// What the screens of spot checks say about any one check.

import { count, counted, words } from "./format.js";

export function coverage({ release, release_deleted: isDeleted, status, population }) {
  const tasks = status
    ? `${count(population)} ${words(status)} labels`
    : counted(population, "label");
  return release ? `${tasks} of ${isDeleted ? "the deleted " : ""}release ${release}` : tasks;
}

export const answeredText = ({ answered, size }) => `${count(answered)} of ${count(size)} answered`;
