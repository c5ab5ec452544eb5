import { setOf } from "../../../text/set-of.ts";
import { splitArguments, valuesOf } from "../../../text/shell/arguments.ts";
import { joinWords } from "../../../text/shell/command.ts";
import { findHiddenCode } from "../../../text/shell/hidden-code.ts";
import { parseShell } from "../../../text/shell/parse.ts";
import type { Call, Table, Usage } from "../usage.ts";
import { DESTROYS_DATA } from "./databases.ts";

const RUN_VALUED =
  setOf(`-v --volume --mount -e --env --env-file -p --publish --name -w --workdir -u --user --network --net
  --entrypoint --platform -m --memory --cpus -l --label --restart --add-host -h --hostname --device --cap-add --pid --gpus`);

/** A container can change whatever is mounted into it. */
function run({ command, findings, use }: Call): void {
  const split = splitArguments(command.args, RUN_VALUED, true);
  for (const word of valuesOf(split, "-v", "--volume", "--mount")) {
    const source = /(?:^|,)(?:source|src)=([^,]*)/.exec(word.value)?.[1] ?? word.value.split(":")[0] ?? "";
    const readOnly = /[:,](?:ro|readonly)\b/.test(word.value) && !source.endsWith(".sock");
    if (/^\W/.test(source) && /[:=]/.test(word.value)) use(readOnly ? "read" : "write", { ...word, value: source });
  }
  const inside = split.operands.slice(1);
  // A name with no dot is another container's.
  for (const word of inside)
    if (/^https?:\/\/(?!host\.docker\.internal[:/])[^/]*\./.test(word.value)) use("upload", word);
  const lines = [joinWords(inside, " "), ...inside];
  if (lines.some(({ value }) => findHiddenCode(parseShell(value)).length > 0)) findings.mark("hidden-code");
}

const RUN: Usage = {
  matching: [
    [/(?:^| )--(?:privileged|cap-add|device|(?:pid|userns|ipc)[= ]host)\b/, "admin"],
    [DESTROYS_DATA, "destructive"],
  ],
  judge: run,
};
const DESTROY: Usage = { marks: ["destructive"] };
const PUSH: Usage = { marks: ["send", "admin"] };
const BUILD: Usage = {
  operands: ["guess*"],
  options: { text: "-t --tag --build-arg --target --platform", read: "-f --file" },
  when: { "--push": PUSH },
};
const COPY: Usage = {
  judge: ({ operands: [from, to], use }): void => {
    if (from && !from.value.includes(":")) use("read", from);
    if (to && !to.value.includes(":")) use("write", to);
  },
};
const COMPOSE: Usage = {
  options: { read: "-f --file", text: "-p --project-name --profile --env-file" },
  verbs: { "run exec": RUN, push: PUSH, cp: COPY, down: { when: { "-v --volumes": DESTROY } } },
};
const VERBS: Table = {
  "run create exec": RUN,
  build: BUILD,
  push: PUSH,
  cp: COPY,
  "save export": { options: { write: "-o --output" } },
  login: { marks: ["credentials"] },
};

export const CONTAINERS: Table = {
  "docker podman nerdctl": {
    options: { host: "-H --host", text: "--context -c --log-level" },
    verbs: {
      ...VERBS,
      "container image buildx builder": { verbs: VERBS },
      compose: COMPOSE,
      "volume system": { verbs: { "rm remove prune reset": DESTROY } },
      "rm rmi kill": {
        judge: ({ operands, findings }): void => {
          // As in `docker rm -f $(docker ps -aq)`: every container on the machine.
          if (operands.some((word) => word.from.length > 0)) findings.mark("destructive");
        },
      },
    },
  },
  "docker-compose podman-compose": COMPOSE,
};
