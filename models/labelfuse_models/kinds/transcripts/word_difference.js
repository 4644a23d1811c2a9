// How one text differs from another, word by word, whatever their case and punctuation.

const MOST_CELLS = 4_000_000; // past this, all that lies between the common ends counts as changed
const MOST_REMEMBERED = 200;

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
const remembered = new Map();

// Each is `written` with the marks that touch it, and the spaces that follow.
function wordsIn(text) {
  const words = [];
  let opening = "";
  for (const { segment, isWordLike } of segmenter.segment(text)) {
    const last = words.at(-1);
    if (isWordLike) {
      words.push({ key: segment.toLowerCase(), written: opening + segment });
      opening = "";
    } else if (last && !opening && !(/\s$/.test(last.written) && segment.trim()))
      last.written += segment;
    else opening += segment;
  }
  if (opening && words.length) words.at(-1).written += opening;
  return words;
}

// Gives runs of [what became of them, text], where that is "same", "missing" or "added".
export function difference(base, other) {
  const asked = JSON.stringify([base, other]);
  if (remembered.size > MOST_REMEMBERED) remembered.clear();
  if (!remembered.has(asked)) remembered.set(asked, inRuns(steps(wordsIn(base), wordsIn(other))));
  return remembered.get(asked);
}

function steps(base, other) {
  const shorter = Math.min(base.length, other.length);
  let [head, tail] = [0, 0];
  while (head < shorter && base[head].key === other[head].key) head += 1;
  while (head + tail < shorter && base.at(-1 - tail).key === other.at(-1 - tail).key) tail += 1;
  const middle = (words) => words.slice(head, words.length - tail);
  return [
    ...all("same", other.slice(0, head)),
    ...aligned(middle(base), middle(other)),
    ...all("same", other.slice(other.length - tail)),
  ];
}

const all = (fate, words) => words.map((one) => [fate, one.written]);

// By the longest common subsequence.
function aligned(base, other) {
  if (base.length * other.length > MOST_CELLS)
    return [...all("missing", base), ...all("added", other)];
  const common = Array.from({ length: base.length + 1 }, () => new Uint16Array(other.length + 1));
  for (let row = base.length - 1; row >= 0; row -= 1) {
    for (let column = other.length - 1; column >= 0; column -= 1) {
      common[row][column] =
        base[row].key === other[column].key
          ? common[row + 1][column + 1] + 1
          : Math.max(common[row + 1][column], common[row][column + 1]);
    }
  }
  const found = [];
  let [row, column] = [0, 0];
  while (row < base.length && column < other.length) {
    if (base[row].key === other[column].key) {
      found.push(["same", other[column++].written]);
      row += 1;
    } else if (common[row + 1][column] >= common[row][column + 1])
      found.push(["missing", base[row++].written]);
    else found.push(["added", other[column++].written]);
  }
  return [...found, ...all("missing", base.slice(row)), ...all("added", other.slice(column))];
}

function inRuns(found) {
  const runs = [];
  for (const [fate, text] of found) {
    if (runs.at(-1)?.[0] === fate) runs.at(-1)[1] += text;
    else runs.push([fate, text]);
  }
  return runs;
}
