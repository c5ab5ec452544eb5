import * as z from "zod";

const word = z.string().min(1);
const words = z.array(word);
const webUrl = z.url({ protocol: /^https?$/ });
const origin = webUrl.refine(
  (url) => URL.canParse(url) && new URL(url).href === `${new URL(url).origin}/`,
  'write only a scheme, host and port, such as "https://tools.example.com"',
);
const variable = z.string().regex(/^\w+$/, "expected the name of an environment variable");
const values = z.record(z.string(), z.string());

const tokenExchange = z.strictObject({
  client_id: word.describe("The gateway's client at the issuer, which may exchange tokens."),
  client_secret_env: variable.describe("The environment variable that holds that client's secret."),
  audience: word.optional().describe("What the new token is for. Unless set, the url is sent as its resource."),
  scopes: words.optional().describe("Scopes to ask for."),
  token_url: webUrl.optional().describe("Where to exchange it; the issuer's token endpoint unless set."),
});

const upstream = z
  .strictObject({
    command: z.array(z.string()).min(1).describe("A stdio server's command line. It runs in this file's folder."),
    env: values.describe("Its environment, besides PATH and the like. ${NAME} is read from the gateway's."),
    sandbox: z
      .strictObject({
        read: words.describe("Files and folders that it may read."),
        write: words.describe("Files and folders that it may read and write."),
        hosts: words.describe("The only hosts that it may connect to."),
        network: z.boolean().describe("Let it use the whole network."),
      })
      .partial()
      .describe("Confine it to system files, the files that its command names, and these."),
    url: webUrl.describe("A remote server, in place of a command."),
    headers: values.describe("Headers to send to it. ${NAME} is read from the gateway's environment."),
    token_exchange: tokenExchange.describe("Reach it with a token that is exchanged for each caller's (RFC 8693)."),
    identity_header: z
      .string()
      .regex(/^[A-Za-z][\w-]*$/, "expected the name of a header")
      .describe("The header in which it gets a JWT, signed by the gateway, that names the caller."),
    groups: words.min(1).describe("Only members of these groups may use it."),
  })
  .partial()
  .refine(({ command, url }) => (command === undefined) !== (url === undefined), "give either a command or a url")
  .refine(({ url, env, sandbox }) => !(url && (env ?? sandbox)), "env and sandbox go with a command, not with a url")
  .refine(({ command, headers }) => !(command && headers), "headers go with a url, not with a command")
  .refine(
    (table) => !(table.command && (table.token_exchange ?? table.identity_header)),
    "token_exchange and identity_header go with a url, not with a command",
  )
  .refine(({ headers = {}, token_exchange, identity_header }) => {
    const names = [...Object.keys(headers), token_exchange && "authorization", identity_header];
    const given = names.flatMap((name) => name?.toLowerCase() ?? []);
    return new Set(given).size === given.length;
  }, "one header is set twice among headers, identity_header and token_exchange, which sets Authorization");

const auth = z.strictObject({
  issuer: webUrl.describe("The OAuth or OpenID issuer, exactly as its tokens name it."),
  audience: word.optional().describe("What a token must be for. The gateway's url or the endpoint's unless set."),
  scopes: z
    .array(z.string().regex(/^[!#-[\]-~]+$/, "expected one scope"))
    .optional()
    .describe("Scopes that every token must have."),
  subject_claim: word.optional().describe("The claim that names the person; sub unless set."),
  tenant_claim: word.optional().describe("The claim that names the tenant. There is one tenant unless set."),
  groups_claim: word.optional().describe("The claim that lists groups; groups unless set."),
});

const webConsole = z.strictObject({
  client_id: word.describe("The console's client at the issuer."),
  client_secret_env: variable.optional().describe("The environment variable that holds that client's secret."),
  approver_role: word.describe("The group whose members may sign in and answer questions."),
  scopes: words.optional().describe("Scopes to ask for at sign-in."),
});

/** The `[gateway]` table of `toolfence.toml`, which `proxy --listen` reads. */
export const gatewayTable = z
  .strictObject({
    url: origin.describe("The gateway as its clients reach it."),
    hosts: words.describe("Other host names under which it is reached."),
    origins: z.array(origin).describe("Web pages that may call it."),
    requests_per_minute: z
      .int()
      .min(1)
      .describe("The most from one subject to one gateway process; 1,200 with auth, else no limit."),
    max_sessions: z
      .int()
      .min(1)
      .describe("The most sessions; 4,096 with auth, else 256. At the limit, the longest unused one is ended."),
    max_sessions_per_subject: z.int().min(1).describe("The most sessions of one subject; 32 with auth, else no limit."),
    max_request_mb: z.number().positive().max(64).describe("The largest request body; 16 unless set."),
    idle_seconds: z.number().positive().describe("How long an unused session is kept; 1,800 unless set."),
    drain_seconds: z
      .number()
      .nonnegative()
      .max(86_400)
      .describe("How long running calls may take after SIGTERM; 25 unless set."),
    metrics_token_env: variable.describe("The environment variable that holds the bearer token for /metrics."),
    log_level: z.enum(["info", "warn", "error"]).describe("At info, every request is logged."),
    auth,
    console: webConsole,
    upstreams: z.record(
      z.string().regex(/^\w[\w.-]{0,63}$/, "name an upstream with letters, digits, dots and hyphens"),
      upstream,
    ),
  })
  .partial()
  .refine((table) => !table.console || table.auth, "the console needs [gateway.auth]")
  .refine(
    (table) =>
      table.auth ||
      !Object.values(table.upstreams ?? {}).some((one) => one.groups ?? one.token_exchange ?? one.identity_header),
    "an upstream's groups, token_exchange and identity_header need [gateway.auth]",
  );

export type GatewayTable = z.infer<typeof gatewayTable>;
export type UpstreamTable = z.infer<typeof upstream>;
export type ExchangeTable = z.infer<typeof tokenExchange>;
export type AuthTable = z.infer<typeof auth>;
