import { startProvider } from "../support/oidc.ts";

const SECRET = crypto.randomUUID();

/** The real OpenID provider, set up to make JWT access tokens. Each of `accounts` is a client too, to get one quickly. */
export async function startIssuer({ accounts = { bench: {} }, clients = [], lifetimes = {}, registers = true } = {}) {
  const machine = { client_secret: SECRET, grant_types: ["client_credentials"], redirect_uris: [], response_types: [] };
  const { issuer, provider, close } = await startProvider({
    accounts,
    clients: [...Object.keys(accounts).map((client_id) => ({ client_id, ...machine })), ...clients],
    scopes: ["openid", "offline_access", "mcp"],
    ttl: {
      ...{ AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600, RefreshToken: 600 },
      ClientCredentials: (_, __, { clientId }) => lifetimes[clientId] ?? 3600,
    },
    extraTokenClaims: (_, token) => accounts[token.accountId ?? token.clientId],
    issueRefreshToken: () => true,
    features: {
      clientCredentials: { enabled: true },
      registration: { enabled: registers },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: (_, audience) => ({ audience, scope: "mcp", accessTokenFormat: "jwt" }),
      },
    },
  });

  async function bearer(name: string, resource: string, scope = "mcp") {
    const response = await fetch(`${issuer}/token`, {
      method: "POST",
      headers: { authorization: `Basic ${btoa(`${name}:${SECRET}`)}` },
      body: new URLSearchParams({ grant_type: "client_credentials", resource, scope }),
    });
    const { access_token, error_description } = await response.json();
    if (!access_token) throw new Error(error_description);
    return `Bearer ${access_token}`;
  }
  return { url: issuer, provider, bearer, close };
}
