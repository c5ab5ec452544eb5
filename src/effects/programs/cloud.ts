import { isLoopback } from "../../knowledge/endpoints.ts";
import { setOf, shellWord } from "../../text/words.ts";
import { wipesData } from "../data-loss.ts";
import type { Login } from "../facts.ts";
import { lineOf, literal, UNKNOWN, valuesOf } from "../shell/command.ts";
import { printsSettings, recordDownload } from "./conventions.ts";
import { framework } from "./frameworks.ts";
import { recordRemoteWords, SHELL_ON_INPUT } from "./remote.ts";
import { alsoMatching, captured, type Invocation, type ProgramSpec, type ProgramTable, URL_LIKE } from "./spec.ts";

/** A pattern for a verb alone or at the start of a subcommand, as in `get-object` and `logs:tail`. */
const anyVerb = (verbs: string): RegExp => new RegExp(`^(?:${[...setOf(verbs)].join("|")})(?:[-:]|$)`);

const READS = anyVerb(`get batch-get list ls lsd du read describe show status log logs tail view info version help
  whoami top explain diff plan preview validate fmt lint template init output history search inspect wait events
  graph providers synth dev build test check kustomize query scan head filter lookup current cluster-info
  api-resources api-versions can-i dependency repo port-forward emulators types completion`);
/** Some tools put the topic first, as in `projects:list`. */
const reads = (verb: string): boolean => READS.test(verb) || /:(?:list|info)$/.test(verb);
/** These only list when they stand alone. */
const LISTINGS = /^(?:ps|releases|apps|domains|addons|use)$/;
/** These must be known too, or the `test` of `helm install test` would pass for the verb. */
const CHANGES =
  anyVerb(`create apply install upgrade update deploy add set put patch edit replace scale restart start stop
  run exec invoke attach expose label annotate rollback undo import publish push send ssh debug enable disable submit
  cordon uncordon taint`);
/** People also give these names to clusters and stacks, as in `kubectl cordon dev`. */
const ALSO_NAMES = /^(?:dev|test|build|preview)\b/;
/** The services under which they are verbs all the same. */
const HAS_OWN_BUILD = /^(?:pages|bicep)$/;
/** Changes that people make again and again while they work. Publishing, and choosing another account, are not among them. */
const REPEATED = /^(?:apply|install|upgrade|restart|scale|exec|invoke)$/;
const LONGEST_REPEATED = 200;
/** Their first word is a service, which may be named like a verb, as in `gcloud run services list`. */
const SERVICE_FIRST = /^(?:gcloud|aws|az)$/;
const DESTROYS =
  /(?:^|[-:])(?:delete|destroy|terminate|remove|purge|drop|rm|rb|uninstall|drain|reset|deregister|wipe|prune|down)(?:[-:]|$)/;
const REVEALS =
  /\b(?:(?:print|get)-(?:access|identity|session|federation|authorization)-token|get-(?:secret-value|login-password|token)|export-credentials|create-access-key|assume-role|with-decryption|configure (?:get|export)|(?:describe|extract) (?:-\S+ (?:\S+ )?)?secrets?\b|config get \S*(?:[Tt]oken|[Pp]assword|[Ss]ecret)|secrets? (?:versions access|show|download|get)|keys (?:create|list)|auth[: ]token|create token|view\b.{0,500}--(?:raw|flatten)|env pull|kms decrypt|state pull|show-secrets)/;
const GRANTS = /^(?:iam|role|roles|ad|acl|(?:cluster)?rolebinding)$|iam-policy|-(?:acl|policy)$|^authorize-/;
const BUCKET = /^(?:s3|gs|az|r2):\/\/[^/]+|^[\w-]{2,}:(?!\/\/)/;
const COPIES = /^(?:cp|mv|sync|rsync|copy|copyto|move|put|rcat)$/;

function copy(call: Invocation, paths: Invocation["operands"]): void {
  for (const word of paths) {
    const [bucket] = BUCKET.exec(word.value) ?? [];
    const last = word === paths.at(-1);
    if (!bucket) call.use(last ? "write" : "read", word);
    else if (last) call.recorder.send("name", bucket);
    else {
      recordRemoteWords(call, [literal("cat"), literal(word.value.slice(bucket.length))]);
      recordDownload(call);
    }
  }
  if (call.has("--delete")) call.record("destructive");
  if (call.has("--acl")) call.record("admin");
}

/** The command, with the account that it is given. What follows `--` runs in a pod, and is judged apart as over SSH. */
function repeatable({ whole: { name, args, input }, recorder }: Invocation): string | undefined {
  const end = args.findIndex(({ value }) => value === "--");
  const own = (end < 0 ? args : args.slice(0, end)).map(({ value }) => shellWord(value));
  const line = [...recorder.accountChoices.map(shellWord), name, ...own].join(" ");
  if (line.includes(UNKNOWN) || line.length > LONGEST_REPEATED) return undefined;
  return end >= 0 ? `commands through \`${line}\`` : input ? undefined : `\`${line}\` again`;
}

/** Whether it talks to a stand-in for the cloud on this machine, such as LocalStack. */
const isEmulated = (call: Invocation): boolean =>
  call.command.name === "aws" &&
  call.has("--endpoint-url") &&
  !call.hasArgument(/^--e(?!ndpoint-url(?:=|$))n/) &&
  call.values("--endpoint-url").every((url) => isLoopback(URL.parse(url)?.hostname ?? ""));

function kubectl(call: Invocation): void {
  byVerb(call);
  // The usual table shows only names.
  const showsData =
    call.values("-o --output").some((format) => !/^(?:name|wide)$/.test(format)) || call.has("--template --raw");
  if (showsData && call.hasArgument(/^get$/) && call.hasArgument(/(?:^|[,/=])secrets?\b/i)) call.record("credentials");
}

/** These tools have thousands of subcommands, but they name them alike. The first verb decides. */
function byVerb(call: Invocation): void {
  const { operands, command, dashes } = call;
  const words = valuesOf(operands.slice(0, 5));
  call.use("read", captured([...call.options.map(({ value }) => value), ...operands], /fileb?:\/\/(.*)/));
  if (dashes >= 0) recordRemoteWords(call, command.args.slice(dashes + 1), "server");
  for (const url of operands.filter(({ value }) => URL_LIKE.test(value) && value.includes(UNKNOWN)))
    call.use("fetch", url);
  if (LISTINGS.test(lineOf(operands)) || call.has("--help") || call.isDryRun("--dry-run --dryrun")) return;
  // `logs` is a verb for some tools and a topic for others, as in `logs delete`.
  const destroys = words.slice(0, 2).findIndex((word) => DESTROYS.test(word));
  const isService = words.length > 1 && SERVICE_FIRST.test(command.name) && words[0] !== "help";
  const isVerb = (word: string, index: number): boolean => {
    if (index === 0 && isService) return false;
    if (ALSO_NAMES.test(word)) return index === 0 || HAS_OWN_BUILD.test(words[0] ?? "");
    return reads(word) || [DESTROYS, COPIES, CHANGES].some((verb) => verb.test(word));
  };
  const at = destroys >= 0 ? destroys : words.findIndex(isVerb);
  const verb = words[at] ?? "";
  if (call.command.args.some(({ value }) => /\s/.test(value) && wipesData(value))) call.record("wipes-database");
  const paths = operands.slice(at + 1);
  if (COPIES.test(verb) && paths.some(({ value }) => BUCKET.test(value))) copy(call, paths);
  else if (DESTROYS.test(verb) || call.has("--destroy"))
    call.record("destructive", "deletes or resets a cloud resource");
  else if (!reads(verb) && (words.length > 0 || call.has("--prod")) && !isEmulated(call)) {
    const what = `runs \`${[command.name, ...words.slice(0, at < 0 ? 2 : at + 1)].join(" ")}\`, which may change your cloud or cluster`;
    call.record({ kind: "send", repeats: REPEATED.test(verb) ? repeatable(call) : undefined }, what);
    if (words.some((word) => GRANTS.test(word))) call.record("admin");
    call.use("guess", operands);
  }
}

const BY_VERB: ProgramSpec = {
  options: {
    text: `-n --namespace --context --profile --region --project -o --output --query -l --selector -c --container -g --name
      --format --zone -a --app --set --exclude --include -var -target -state -out`,
    script: "--kubeconfig --post-renderer",
    guess: "-f --filename --values --body --file --from-file --from-env-file --source",
    upload: "--endpoint-url --server",
  },
  matching: [
    [REVEALS, "credentials"],
    [/-from-module=|\b(?:apply|create|replace) (?:\S+ ){0,8}(?:-[fk]|--filename)[ =]https?:/, "unreadable-code"],
  ],
  handler: byVerb,
};

const client = (login: Login, ...hosts: string[]): ProgramSpec => ({ ...BY_VERB, logins: [{ login, hosts }] });

const printing = (spec: ProgramSpec, pattern: RegExp): ProgramSpec => alsoMatching(spec, printsSettings(pattern));

/** These build or run the project's code on this machine before they deploy it. */
const BUILDS: ProgramSpec = { ...BY_VERB, selfContained: false };

/** A subcommand that works on this machine's files alone. */
const LOCAL: ProgramSpec = { operands: ["guess*"] };

const LOCAL_SUPABASE = framework(/^reset\b|--no-backup|^down\b/, [/--linked|--db-url/, "send"]);
const D1 = framework(undefined, [/--remote/, "send"]);

export const CLOUD: ProgramTable = {
  aws: printing(
    client("aws", "*.amazonaws.com"),
    /\blambda (?:get-function(?:-configuration)?|list-functions)(?: |$)(?!.{0,500}--query (?!\S*Env)\S*Name\b)/,
  ),
  eksctl: client("aws", "*.amazonaws.com"),
  "gcloud gsutil bq": client("gcloud", "*.googleapis.com"),
  "az azcopy": printing(
    client("azure", "*.azure.com", "login.microsoftonline.com"),
    /\b(?:appsettings list|connection-string list|show-connection-string|credential show)\b/,
  ),
  "kubectl oc": {
    ...alsoMatching(
      client("kubernetes"),
      SHELL_ON_INPUT,
      [/-f ?-(?: |$)/, "obeys-input"],
      [/--address[ =](?!(?:localhost|127\.0\.0\.1)(?: |$))/, "admin", "opens the cluster to other machines"],
    ),
    handler: kubectl,
  },
  helm: {
    ...printing(client("kubernetes"), /\bget (?:values|manifest|all|hooks)\b/),
    verbs: { "create package": LOCAL, unittest: { ...LOCAL, facts: ["project-code"] } },
  },
  "argocd flux velero": client("kubernetes"),
  "doctl s3cmd flyctl fly hcloud linode-cli oci scw neonctl pscale twilio": client("service"),
  stripe: { ...printing(client("service"), /^config --list/), verbs: { "listen trigger": LOCAL } },
  rclone: printing(client("service"), /^config (?:show|dump)\b/),
  heroku: printing(client("service"), /^(?:config(?::get)?|\w+:credentials\S*)(?: |$)/),
  "firebase cdk eas amplify": BUILDS,
  sam: { ...BUILDS, verbs: { local: LOCAL } },
  vercel: alsoMatching(BUILDS, [/^(?:-y|--yes)?$/, "send", "deploys the project"]),
  wrangler: { ...BUILDS, verbs: { d1: { ...BY_VERB, verbs: { "execute migrations": D1 } } } },
  supabase: {
    ...printing(BUILDS, /^projects api-keys\b/),
    // These work on the containers on this machine.
    verbs: {
      "start stop gen test": LOCAL_SUPABASE,
      functions: { ...BUILDS, verbs: { "serve new": LOCAL } },
      "db migration": { ...LOCAL_SUPABASE, verbs: { "push repair": { facts: ["send"] } } },
    },
  },
  "railway netlify serverless sls": printing(BUILDS, /^(?:variables|env:(?:list|get)|print)(?: |$)/),
  "terraform tofu terragrunt pulumi": alsoMatching(
    BUILDS,
    [/^(?:-\S+ )*(?:run-all )?(?:apply|up)\b/, "destructive", "applies a plan that may replace or remove anything"],
    printsSettings(/(?:^| )(?:(?:output|show) (?:\S+ ){0,8}--?(?:json|raw)|console)(?: |$)/),
    printsSettings(/(?:^| )output \w*(?:password|secret|token|_key)/),
  ),
  "ansible ansible-playbook": {
    operands: ["guess*"],
    facts: ["send"],
    what: "runs tasks on other machines",
    selfContained: false,
    when: { "--syntax-check --list-tasks": { facts: [] } },
  },
};
