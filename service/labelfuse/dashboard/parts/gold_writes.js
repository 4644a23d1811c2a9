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
