// Calls to the server, with its token if it has one.

export class Refusal extends Error {
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
}

export const useToken = (token) => sessionStorage.setItem("token", token);

export function takeTokenFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  useToken(token);
  history.replaceState(null, "", location.pathname);
}

export async function call(route, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const reply = await fetch(route, { ...options, headers }).catch(() => {
    throw new Refusal(0, "the server cannot be reached");
  });
  const body = await reply.json().catch(() => null);
  if (reply.ok && body) return body;
  throw new Refusal(reply.status, body?.reason ?? `the server answered ${reply.status}`);
}
