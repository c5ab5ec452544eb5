import { namesSecret } from "../../knowledge/secret-names.ts";
import { setOf } from "../../text/words.ts";
import type { Invocation, ProgramSpec, ProgramTable } from "../commands/program-spec.ts";
import { type Arguments, hasOption, splitArguments, valuesOf } from "../shell/arguments.ts";
import { literal, type ShellWord } from "../shell/command.ts";
import { recordBypassFlags } from "./agents.ts";
import { DESTROYS_DATA } from "./databases.ts";
import { recordRemoteWords, SHELL_ON_INPUT } from "./remote.ts";

const SWITCHES =
  setOf(`--rm --detach --interactive --tty --init --privileged --read-only --publish-all --quiet --help --no-deps
  --no-tty --no-TTY --build --service-ports --use-aliases --remove-orphans --quiet-pull --no-healthcheck --oom-kill-disable
  --sig-proxy --disable-content-trust --replace --env-host --dry-run`);
/** Of a hundred long options, nearly all take a value. One that was missed would pass for the image, and hide the rest. */
const RUN_VALUED = {
  has: (name: string): boolean => /^-[acehlmpuvw]$/.test(name) || (name.startsWith("--") && !SWITCHES.has(name)),
};
const GIVES_SECRETS = [
  "-e",
  "--env",
  "--env-file",
  "--env-host",
  "-v",
  "--volume",
  "--mount",
  "--volumes-from",
  "--secret",
];

/** The project's own `.env` may be handed to its containers. What they then print of it is judged apart. */
function environmentFiles({ command, recorder, use }: Invocation, split: Arguments): void {
  for (const file of valuesOf(split, "--env-file")) if (!recorder.isInProject(file, command.folder)) use("read", file);
}

/** A container can change whatever is mounted into it. */
function mounts({ use }: Invocation, split: Arguments): void {
  for (const word of valuesOf(split, "-v", "--volume", "--mount")) {
    const source = /(?:^|,)(?:source|src)=([^,]*)/.exec(word.value)?.[1] ?? word.value.split(":")[0] ?? "";
    const readOnly = /[:,](?:ro|readonly)\b/.test(word.value) && !source.endsWith(".sock");
    if (/^\W/.test(source) && /[:=]/.test(word.value)) use(readOnly ? "read" : "write", { ...word, value: source });
  }
}

/** A switch that is not listed takes the next option for its value. Where that may have happened, any word may be an option. */
function splitRun(args: readonly ShellWord[]): Arguments {
  const split = splitArguments(args, RUN_VALUED, true);
  if (!split.options.some(({ value }) => /^--?[a-z]/i.test(value.value))) return split;
  const optionsAt = (at: number): Arguments["options"] =>
    splitArguments(args.slice(at, at + 2), RUN_VALUED, true).options;
  return { ...split, options: args.flatMap((_, at) => optionsAt(at)) };
}

function run(call: Invocation, isFresh: boolean): void {
  const { command, recorder } = call;
  const split = splitRun(command.args);
  mounts(call, split);
  environmentFiles(call, split);
  // With no `=`, the value comes from this shell.
  if (valuesOf(split, "-e", "--env").some(({ value }) => !value.includes("=") && namesSecret(value)))
    recorder.mark("credentials");
  const inside = [...valuesOf(split, "--entrypoint").filter(({ value }) => value), ...split.operands.slice(1)];
  // A name with no dot is another container's.
  for (const word of inside)
    if (/^https?:\/\/(?!host\.docker\.internal[:/])[^/]*\./.test(word.value)) recorder.url(word, { kind: "send" });
  recordRemoteWords(call, inside, isFresh && !hasOption(split, ...GIVES_SECRETS) ? "fresh" : "container");
  recordBypassFlags(call);
  const [image] = split.operands;
  if (isFresh && image) recorder.add({ kind: "package", registry: "image", spec: image.value });
}

const EXEC: ProgramSpec = {
  matching: [
    [/(?:^| )--(?:privileged|cap-add|device|(?:pid|userns|ipc)[= ]host)\b/, "admin"],
    [DESTROYS_DATA, "wipes-database"],
    SHELL_ON_INPUT,
  ],
  judge: (call): void => run(call, false),
};
const DESTROY: ProgramSpec = { marks: ["destructive"] };
const PUSH: ProgramSpec = { marks: ["publishes"], what: "publishes an image" };
const BUILD: ProgramSpec = {
  operands: ["guess*"],
  options: { text: "-t --tag --build-arg --target --platform --secret", read: "-f --file" },
  when: { "--push": PUSH },
  judge: (call): void => {
    for (const word of valuesOf(call, "--secret")) {
      const [, source] = /(?:^|,)(?:source|src)=([^,]*)/.exec(word.value) ?? [];
      if (source) call.use("read", { ...word, value: source });
      else call.recorder.mark("credentials");
    }
  },
};
const COPY: ProgramSpec = {
  judge: (call): void => {
    const [from, to] = call.operands;
    if (from?.value.includes(":"))
      recordRemoteWords(call, [literal("cat"), literal(from.value.replace(/^[^:]*:/, ""))]);
    else if (from) call.use("read", from);
    if (to && !to.value.includes(":")) call.use("write", to);
  },
};
/** A template that picks fields, and none of those that hold the environment. */
const PICKS_FIELDS = String.raw`(?!.*(?:Env|Spec|Config(?!\.[A-Z])|[ {(][.$] ?[})|]|\bindex \. |(?:-f|--format)[ =]json\b)).*\{\{`;
const INSPECT: ProgramSpec = { matching: [[new RegExp(`^(?!${PICKS_FIELDS})`, "s"), "prints-settings"]] };
const CONFIG: ProgramSpec = {
  marks: ["prints-settings"],
  when: { "-q --quiet --services --volumes --profiles --images --networks --hash": { marks: [] } },
};
const COMPOSE_VERBS: ProgramSpec = {
  options: { read: "-f --file", text: "-p --project-name --profile --env-file" },
  verbs: {
    "run exec": EXEC,
    push: PUSH,
    cp: COPY,
    "config convert": CONFIG,
    down: { when: { "-v --volumes": DESTROY } },
  },
};
const COMPOSE: ProgramSpec = {
  options: { text: "--env-file" },
  judge: (call): void => {
    environmentFiles(call, call);
    call.apply(COMPOSE_VERBS, call.command);
  },
};
const VERBS: ProgramTable = {
  "run create": { ...EXEC, judge: (call): void => run(call, true) },
  exec: EXEC,
  build: BUILD,
  push: PUSH,
  cp: COPY,
  "save export": { options: { write: "-o --output" } },
  login: { marks: ["credentials"] },
};

const DOCKER = [{ login: "docker" }] as const;

export const CONTAINERS: ProgramTable = {
  "docker podman nerdctl": {
    options: { host: "-H --host", text: "--context -c --log-level", script: "--config" },
    logins: DOCKER,
    verbs: {
      ...VERBS,
      inspect: INSPECT,
      "container service": { verbs: { ...VERBS, inspect: INSPECT } },
      "image buildx builder": { verbs: VERBS },
      "config secret pod": { verbs: { inspect: INSPECT } },
      stack: { verbs: { config: CONFIG } },
      "kube generate": { matching: [[/^(?:generate|kube)\b/, "prints-settings"]] },
      compose: COMPOSE,
      "volume system": { verbs: { "rm remove prune reset": DESTROY } },
      "rm rmi kill": {
        judge: ({ operands, recorder }): void => {
          // As in `docker rm -f $(docker ps -aq)`: every container on the machine.
          if (operands.some((word) => word.from.length > 0)) recorder.mark("destructive");
        },
      },
    },
  },
  "docker-compose podman-compose": { ...COMPOSE, logins: DOCKER },
};
