// Every write of gold says what gold the user saw, so that nobody overwrites another unawares.

function explainConflict(error) {
  if (error.status === 409 && !error.message.includes("has been deleted"))
    error.message = `someone else changed it first, so ${error.message}`;
  throw error;
}

export const setGold = (api, { task, label, seen, picked, note }) =>
  api
    .post("gold", { gold: [{ task, label, expected: seen, picked, note }] })
    .catch(explainConflict);

export const withdrawGold = (api, { task, seen }) =>
  api.post("gold/retract", { gold: [{ task, expected: seen }] }).catch(explainConflict);

// The service compares only labels, and takes the same label again for a write that is repeated.
export async function requireSameNote(api, seen, label) {
  const now = (await api.maybe("tasks", { task: seen.task }))?.tasks[0];
  const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
  if (!now || ![seen.gold, label].some((one) => same(one, now.gold))) return;
  if (!same([seen.gold, seen.note], [now.gold, now.note])) {
    const note = now.note ? `, with the note “${now.note}”` : "";
    throw new Error(`someone else has just set its gold${note}; nothing was stored`);
  }
}
