// The key lasts as long as the tab, and travels only in the Authorization header.

const PATIENCE_MILLISECONDS = 30_000;

let waiting = new AbortController();

// Gives up on every request that an action is waiting for.
export function stopWaiting() {
  waiting.abort();
  waiting = new AbortController();
}

// What `takesLong` may go on until the user stops it.
const deadline = (takesLong) =>
  takesLong
    ? waiting.signal
    : AbortSignal.any([waiting.signal, AbortSignal.timeout(PATIENCE_MILLISECONDS)]);

export const key = {
  get: () => sessionStorage.getItem("labelfuse-key"),
  set: (value) => sessionStorage.setItem("labelfuse-key", value),
  clear: () => sessionStorage.removeItem("labelfuse-key"),
};

// The API's names become words. What is in quotes is a user's own text.
const spaced = (text) =>
  text.replace(/(?<!\w)(['"])(?:\\.|(?!\1).)*\1|`?\b[a-z]+(?:_[a-z]+)+\b`?/g, (found, quote) =>
    quote ? found : found.replaceAll("_", " ").replaceAll("`", ""),
  );

export class Refusal extends Error {
  // Each fault has a `field` and the `detail` of what is wrong with it.
  constructor(status, detail, faults = []) {
    super(detail);
    Object.assign(this, { status, faults });
    this.message = this.worded(() => null);
  }

  // `titleOf` gives what the screen calls a field, if it shows it.
  worded(titleOf) {
    const fault = ({ field, detail }) =>
      field ? `${titleOf(field) ?? spaced(field)}: ${spaced(detail)}` : spaced(detail);
    return this.faults.length ? this.faults.map(fault).join("; ") : spaced(this.message);
  }

  get mayPass() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

// A platform's 64-bit id in a task's metadata would otherwise lose its last digits.
export function parseJson(text) {
  if (!JSON.rawJSON || !/[^.\d]\d{16}/.test(text)) return JSON.parse(text);
  const isRounded = (value) => Number.isInteger(value) && !Number.isSafeInteger(value);
  return JSON.parse(text, (_, value, { source }) =>
    isRounded(value) ? JSON.rawJSON(source) : value,
  );
}

async function call(method, path, { query = {}, body, signal } = {}) {
  const url = new URL(`../v1/${path}`, location.href);
  for (const [name, value] of Object.entries(query)) {
    if (value != null) url.searchParams.set(name, value);
  }
  const headers = { Authorization: `Bearer ${key.get()}`, "Content-Type": "application/json" };
  let reply, content;
  try {
    reply = await fetch(url, { method, headers, signal, body: body && JSON.stringify(body) });
    content = await reply.blob();
  } catch {
    throw new Refusal(0, "the service does not answer");
  }
  if (reply.ok) return content;
  const problem = await asJson(content).catch(() => ({}));
  const detail = problem.detail ?? `the service answered ${reply.status}`;
  throw new Refusal(reply.status, detail, problem.errors);
}

const asJson = async (content) => parseJson(await content.text());

async function read(path, query, cancelled) {
  const signal = AbortSignal.any([deadline(), cancelled].filter(Boolean));
  const content = await call("GET", path, { query, signal }).then(asJson);
  cancelled?.throwIfAborted();
  return content;
}

export async function allProjects(cancelled) {
  const projects = [];
  let cursor = null;
  do {
    const page = await read("projects", { cursor, limit: 10000 }, cancelled);
    projects.push(...page.projects);
    cursor = page.next_cursor;
  } while (cursor);
  return projects;
}

// A route with parts that came from a link: route`releases/${name}`.
export function route(fixed, ...parts) {
  // A browser would resolve dots, and so reach another route.
  const encoded = parts.map((part) => (/^\.*$/.test(part) ? "-" : encodeURIComponent(part)));
  return String.raw({ raw: fixed }, ...encoded);
}

export const serviceApi = (cancelled) => apiUnder("", cancelled);

// Every request names the `question`, if there is one. Those through `whole` name none.
export const projectApi = (name, question, cancelled) => ({
  ...apiUnder(route`projects/${name}`, cancelled, question),
  whole: apiUnder(route`projects/${name}`, cancelled),
  about: (other) => projectApi(name, other ?? question, cancelled),
  ofPool: (pool) => apiUnder(route`pools/${pool}`, cancelled),
});

function apiUnder(base, cancelled, question) {
  const path = (rest) => [base, rest].filter(Boolean).join("/");
  const get = (rest, query) => read(path(rest), { question, ...query }, cancelled);
  const send = (method, rest, { query, body, takesLong }) =>
    call(method, path(rest), { query: { question, ...query }, body, signal: deadline(takesLong) });
  const except = (statuses, instead) => (error) => {
    if (statuses.includes(error.status)) return instead(error);
    throw error;
  };
  return {
    get,
    // Null where the key may not see it, or it is gone or not ready.
    maybe: (rest, query) => get(rest, query).catch(except([403, 404, 409], () => null)),
    // For a query that the user typed: its refusal belongs beside the field.
    orRefusal: (rest, query) =>
      get(rest, query).catch(except([404, 409, 422], (error) => ({ refusal: error.message }))),
    file: (rest, query) => send("GET", rest, { query, takesLong: true }),
    post: (rest, body = {}, { takesLong } = {}) =>
      send("POST", rest, { body, takesLong }).then(asJson),
    change: (body) => send("PATCH", "", { body }).then(asJson),
    remove: (rest, query) => send("DELETE", rest, { query, takesLong: true }),
  };
}
