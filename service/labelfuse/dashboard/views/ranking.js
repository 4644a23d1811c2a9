import { action } from "../core/submit.js";
import { spanBar } from "../parts/charts.js";
import { tableDownloads } from "../parts/download.js";
import { finder } from "../parts/fields.js";
import { count, counted, muted, name, pill, signed } from "../parts/format.js";
import { anchor, banner, card, empty, inline, keyed, paging, table } from "../parts/layout.js";

const PAGE = 100;
const PAIRS = 10;

export async function load({ api, place: { cursor, search }, memory }) {
  const page = await api.maybe("ranking", { cursor, search, limit: PAGE });
  // Each request draws other pairs, which a refresh must not swap under the reader.
  if (page && !memory.pairs?.length)
    memory.pairs = (await api.get("ranking/next-pairs", { count: PAIRS })).pairs;
  return { page, pairs: memory.pairs };
}

export function draw({ page: found, pairs }, page) {
  if (!found) {
    const models = anchor(page.to({ view: "models" }), "a model is trained");
    return card("Ranking", {}, empty("A project of this size is ranked once ", models, "."));
  }
  return [
    found.warnings.map((warning) => banner("warn", warning)),
    ranking(found, page),
    pairs.length > 0 && suggestions(pairs, page),
  ];
}

function ranking({ ranking, items, connected, stale, next_cursor: cursor }, page) {
  const {
    project,
    api,
    to,
    place: { search },
  } = page;
  const axis = [
    Math.min(...ranking.map((one) => one.low)),
    Math.max(...ranking.map((one) => one.high)),
  ];
  const row = ({ item, score, low, high, comparisons, component, place }) =>
    keyed(item, [
      [
        muted(`${count(place)}. `),
        name(item),
        !connected && [" ", pill(`part ${component + 1}`, component ? "warn" : "")],
      ],
      signed(score, 2),
      muted(`${signed(low, 2)} to ${signed(high, 2)}`),
      spanBar(score, [low, high], axis),
      count(comparisons),
    ]);
  return card(
    "Ranking",
    {
      note: `${counted(items, "item")}, best first. A lead of 1 means that a typical annotator prefers the item 73% of the time.`,
      actions: [
        stale && pill("as of the last training", "warn"),
        finder("Find an item", search, (typed) => to({ search: typed?.trim() })),
      ],
    },
    ranking.length
      ? table(["Item", ">Score", ">90% interval", "", ">Answers"], ranking.map(row), {
          stacks: true,
        })
      : empty(items ? "No item matches." : "Nothing has been compared yet."),
    paging(page, cursor),
    items > 0 &&
      inline(
        muted("Download all:"),
        tableDownloads(api, "export/ranking", `${project.name}-ranking`),
      ),
  );
}

function suggestions(pairs, { memory }) {
  const renew = action("Suggest again", { needs: "read", work: () => void delete memory.pairs });
  return card(
    "Pairs to ask next",
    { note: "Their answers would improve the ranking most.", actions: renew },
    table(
      ["Left", "Right"],
      pairs.map(({ left, right }) => [name(left), name(right)]),
    ),
  );
}
