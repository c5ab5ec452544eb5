import http from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { CodeLogin, startLocalConsole } from "../../src/console/local.ts";
import { authorize, factsOf, MINUTE, PAY, setUp } from "../ledger/support.ts";

export const definition = (tool) => ({ text: JSON.stringify(tool), digest: `digest of ${tool.description}` });
export const SERVER = { key: "k", name: "mail", folder: "/p", command: '["mail-server"]', identity: "mail 1" };

let questions = 0;
/** Opens a question about the request that `authorize` makes. */
export async function ask(ledger, tenant, { call, ...changes } = {}) {
  const asked = await ledger.tenant(tenant).approvals.ask({
    binding: `binding ${++questions}`,
    call: { ...factsOf(authorize(ledger, tenant), PAY), ...call },
    reasons: ["You never mentioned this account."],
    display: '{"to":"A","amount":5}',
    expiresAt: ledger.now() + 5 * MINUTE,
    ...changes,
  });
  return asked.value.id;
}

/** Unlike `fetch`, this sends whatever Host and Origin it is given. */
export const request = (url, { body, ...options } = {}) =>
  new Promise((resolve, reject) => {
    const method = body === undefined ? "GET" : "POST";
    const sent = http.request(url, { method, agent: false, ...options }, async (response) =>
      resolve({ status: response.statusCode, headers: response.headers, text: await text(response) }),
    );
    sent.on("error", reject).end(body);
  });

export async function laptop(store = { options: {} }, options = {}) {
  const place = await setUp(store, options);
  const [codes, logged] = [[], []];
  const login = new CodeLogin({ subject: "me", tenant: place.tenant }, (code) => codes.push(code));
  const { url, close } = await startLocalConsole(place.ledger, login, 0, (line) => logged.push(line));
  onTestFinished(close);
  login.issueCode();
  const own = { origin: new URL(url).origin, "content-type": "application/json" };
  const call = (path, token, body, headers) =>
    request(url + path, {
      body: JSON.stringify(body),
      headers: { ...own, authorization: `Bearer ${token}`, ...headers },
    });
  const signIn = async () => JSON.parse((await call("login", "", codes.at(-1))).text);
  return { ...place, url, codes, logged, call, signIn };
}
