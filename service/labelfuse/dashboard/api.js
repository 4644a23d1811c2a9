// The key lasts as long as the tab, and travels only in the Authorization header.

export const key = {
  get: () => sessionStorage.getItem("labelfuse-key"),
  set: (value) => sessionStorage.setItem("labelfuse-key", value),
  clear: () => sessionStorage.removeItem("labelfuse-key"),
};

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export async function call(path, { query = {}, body } = {}) {
  const url = new URL(`../v1/projects${path}`, location.href);
  for (const [name, value] of Object.entries(query)) {
    if (value != null) url.searchParams.set(name, value);
  }
  const headers = { Authorization: `Bearer ${key.get()}`, "Content-Type": "application/json" };
  const request = body ? { method: "POST", body: JSON.stringify(body) } : {};
  let reply;
  try {
    reply = await fetch(url, { ...request, headers });
  } catch {
    throw new Refusal(0, "The service cannot be reached.");
  }
  const content = await reply.json().catch(() => ({}));
  if (reply.ok) return content;
  throw new Refusal(reply.status, content.detail ?? `The service answered ${reply.status}.`);
}

export function projectApi(name) {
  const path = (route) => `/${encodeURIComponent(name)}${route && `/${route}`}`;
  const get = (route, query) => call(path(route), { query });
  return {
    get,
    post: (route, body = {}) => call(path(route), { body }),
    // Null where the key may not see it, or it is gone or not ready.
    maybe: (route, query) =>
      get(route, query).catch((error) => {
        if ([403, 404, 409].includes(error.status)) return null;
        throw error;
      }),
  };
}
