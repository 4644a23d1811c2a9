// What the key may do in the project on the screen. Only the service's admin key may "create" one.

import { key, projectApi, serviceApi } from "./api.js";

let known = { owner: null, scopes: [] };

export const can = (scope) => known.scopes.includes(scope);

export const lacking = (scope) => `This key lacks the ${scope} scope.`;

export const forgetScopes = () => (known = { owner: null, scopes: [] });

// No route names a key's scopes, so each is tried with a request that changes nothing.
export async function learnScopes(project, cancelled) {
  const owner = JSON.stringify([key.get(), project?.id]);
  if (known.owner === owner) return;
  const isAllowed = (request) =>
    request.then(
      () => true,
      (error) => (error.status === 403 ? false : Promise.reject(error)),
    );
  const api = project && projectApi(project.name, null, cancelled);
  const creates = await isAllowed(serviceApi(cancelled).get("audit", { limit: 1 }));
  const isAdmin = creates || (await isAllowed(api.get("keys")));
  const writes = isAdmin || (await isAllowed(api.post("tasks", { tasks: [] })));
  known = { owner, scopes: ["read", writes && "write", isAdmin && "admin", creates && "create"] };
}
