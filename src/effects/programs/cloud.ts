import { type Invocation, isDryRun, type ProgramSpec, type ProgramTable } from "../commands/usage.ts";
import { hasOption } from "../shell/arguments.ts";
import { literal } from "../shell/command.ts";
import { runsRemotely } from "./containers.ts";

const READS =
  /^(?:get|list|ls|lsd|describe|show|status|logs?|tail|view|info|version|help|whoami|top|explain|diff|plan|preview|validate|fmt|lint|template|init|output|history|search|inspect|wait|events|graph|providers|synth|dev|build|test|check|kustomize|query|scan|head|filter|lookup|current|cluster-info|api-resources|can-i|dependency|repo|port-forward|emulators|types|completion)(?:[-:]|$)/;
/** These must be known too, or the `test` of `helm install test` would pass for the verb. */
const CHANGES =
  /^(?:create|apply|install|upgrade|update|deploy|add|set|put|patch|edit|replace|scale|restart|start|stop|run|exec|invoke|attach|expose|label|annotate|rollback|undo|import|publish|push|send|ssh|debug|enable|disable|submit)(?:[-:]|$)/;
/** Some of them name a service, as in `gcloud run services list`. */
const SERVICE_FIRST = /^(?:gcloud|aws|az)$/;
const DESTROYS =
  /(?:^|[-:])(?:delete|destroy|terminate|remove|purge|drop|rm|rb|uninstall|drain|reset|deregister|wipe|prune|down)(?:[-:]|$)/;
const REVEALS =
  /\b(?:(?:print|get)-(?:access|identity|session|federation|authorization)-token|get-(?:secret-value|login-password|token)|export-credentials|create-access-key|assume-role|with-decryption|configure (?:get|export)|(?:get|describe) (?:-\S+ (?:\S+ )?)?(?:[\w,]+,)?secrets?\b|config get \S*(?:[Tt]oken|[Pp]assword|[Ss]ecret)|secrets? (?:versions access|show|download|get)|keys (?:create|list)|auth[: ]token|create token|view\b.*--raw|env pull|kms decrypt|state pull|show-secrets)/;
const GRANTS = /^(?:iam|role|roles|ad|acl|(?:cluster)?rolebinding)$|iam-policy|-(?:acl|policy)$|^authorize-/;
const BUCKET = /^(?:s3|gs|az|r2):\/\/[^/]+|^[\w-]{2,}:(?!\/\/)/;
const COPIES = /^(?:cp|mv|sync|rsync|copy|copyto|move|put|rcat)$/;

function copy(call: Invocation, paths: Invocation["operands"]): void {
  for (const word of paths) {
    const [bucket] = BUCKET.exec(word.value) ?? [];
    const last = word === paths.at(-1);
    if (!bucket) call.use(last ? "write" : "read", word);
    else if (last) call.findings.send("name", { ...word, value: bucket });
    else runsRemotely(call, [literal("cat"), literal(word.value.slice(bucket.length))]);
  }
  if (hasOption(call, "--delete")) call.findings.mark("destructive");
  if (hasOption(call, "--acl")) call.findings.mark("admin");
}

/** These tools have thousands of subcommands, but they name them alike. The first verb decides. */
function byVerb(call: Invocation): void {
  const { findings, operands } = call;
  const words = operands.slice(0, 5).map((word) => word.value);
  for (const { value } of [...call.options, ...operands.map((word) => ({ value: word }))]) {
    const [, file] = /fileb?:\/\/(.*)/.exec(value.value) ?? [];
    if (file) call.use("read", { ...value, value: file });
  }
  const dashes = call.command.args.findIndex(({ value }) => value === "--");
  if (dashes >= 0) runsRemotely(call, call.command.args.slice(dashes + 1));
  if (hasOption(call, "--help") || isDryRun(call, "--dryrun")) return;
  // `logs` is a verb for some tools and a service for others.
  const destroys = words.slice(0, 2).findIndex((word) => DESTROYS.test(word));
  const isVerb = (word: string, index: number): boolean =>
    [READS, DESTROYS, COPIES].some((verb) => verb.test(word)) ||
    (CHANGES.test(word) && !(index === 0 && SERVICE_FIRST.test(call.command.name)));
  const at = destroys >= 0 ? destroys : words.findIndex(isVerb);
  const verb = words[at] ?? "";
  if (COPIES.test(verb)) copy(call, operands.slice(at + 1));
  else if (DESTROYS.test(verb) || hasOption(call, "--destroy")) findings.mark("destructive");
  else if (!READS.test(verb) && (words.length > 0 || hasOption(call, "--prod"))) {
    findings.mark("send");
    if (words.some((word) => GRANTS.test(word))) findings.mark("admin");
    for (const word of operands) call.use("guess", word);
  }
}

const BY_VERB: ProgramSpec = {
  options: {
    text: `-n --namespace --context --profile --region --project -o --output --query -l --selector -c --container -g --name
      --format --zone -a --app --set --exclude --include -var -target -state -out --kubeconfig`,
    guess: "-f --filename --values --body --file --from-file --from-env-file --source",
    upload: "--endpoint-url --server",
  },
  matching: [
    [REVEALS, "credentials"],
    [/\b(?:apply|create|replace) (?:\S+ ){0,8}(?:-[fk]|--filename)[ =]https?:/, "hidden-code"],
  ],
  judge: byVerb,
};

export const CLOUD: ProgramTable = {
  [`aws gcloud gsutil bq az doctl s3cmd rclone azcopy kubectl oc helm eksctl flyctl fly heroku vercel netlify wrangler firebase
    railway supabase serverless sls sam cdk`]: BY_VERB,
  "terraform tofu terragrunt pulumi": {
    ...BY_VERB,
    // A plan that is applied may replace or remove anything.
    matching: [
      [REVEALS, "credentials"],
      [/^(?:-\S+ )*(?:run-all )?(?:apply|up)\b/, "destructive"],
    ],
  },
  "ansible ansible-playbook": {
    operands: ["guess*"],
    marks: ["send"],
    when: { "--syntax-check --list-tasks": { marks: [] } },
  },
};
