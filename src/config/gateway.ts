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
    groups: words.min(1).describe("Only members of these groups may use it."),
  })
  .partial()
  .refine(({ command, url }) => (command === undefined) !== (url === undefined), "give either a command or a url")
  .refine(({ url, env, sandbox }) => !(url && (env ?? sandbox)), "env and sandbox go with a command, not with a url")
  .refine(({ command, headers }) => !(command && headers), "headers go with a url, not with a command");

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
    requests_per_minute: z.int().min(1).describe("The most from one subject to one gateway process."),
    max_sessions: z.int().min(1).describe("The most connections to upstreams, and so the most child processes."),
    max_sessions_per_subject: z.int().min(1).describe("The most connections to upstreams for one subject."),
    max_request_mb: z.number().positive().max(64).describe("The largest request body."),
    idle_seconds: z.number().positive().describe("How long an unused session is kept."),
    drain_seconds: z.number().nonnegative().max(86_400).describe("How long running calls may take after SIGTERM."),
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
    (table) => table.auth || !Object.values(table.upstreams ?? {}).some(({ groups }) => groups),
    "an upstream's groups need [gateway.auth]",
  );

export type GatewayTable = z.infer<typeof gatewayTable>;
export type UpstreamTable = z.infer<typeof upstream>;
export type AuthTable = z.infer<typeof auth>;
