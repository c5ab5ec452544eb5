import { once } from "node:events";
import http from "node:http";
import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";

/**
 * A real OpenID provider on loopback. `accounts` maps a name to its `groups` and `tenant` claims, and `settings` joins
 * the provider's configuration. Its login page asks only for the name.
 */
export async function startProvider({ accounts = {}, ...settings } = {}) {
  const server = http.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  const provider = new Provider(issuer, {
    jwks: { keys: [await exportJWK(privateKey)] },
    cookies: { keys: [crypto.randomUUID()] },
    claims: { openid: ["sub", "groups", "tenant"] },
    conformIdTokenClaims: false,
    ttl: { AccessToken: 600, ClientCredentials: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
    ...settings,
    features: { devInteractions: { enabled: false }, ...settings.features },
  });

  // The package's own login page loads a font from the internet.
  async function interact(request, response) {
    const accountId = new URL(request.url, issuer).searchParams.get("name");
    if (!accountId) return response.setHeader("content-type", "text/html").end('<form><input name="name"></form>');
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope ?? "");
    if (params.resource) grant.addResourceScope(params.resource, params.scope ?? "");
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }

  const callback = provider.callback();
  server.on("request", (request, response) =>
    (request.url.startsWith("/interaction/") ? interact : callback)(request, response),
  );
  return { issuer, provider, close: () => void server.close().closeAllConnections() };
}

/** What a browser does from the sign-in page onwards, for a person called `name`. */
export async function signInAt(page: URL, name: string) {
  const cookies = new Map();
  for (let at = page; at; ) {
    if (at.pathname.startsWith("/interaction/")) at.search = `name=${name}`;
    const { headers } = await fetch(at, { redirect: "manual", headers: { cookie: [...cookies.values()].join("; ") } });
    for (const cookie of headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    at = headers.has("location") ? new URL(headers.get("location"), at) : undefined;
  }
}
