import { GO_MODULE_HOSTS } from "../../knowledge/endpoints.ts";
import { absolute } from "../commands/context.ts";
import { recipesFor } from "../commands/makefile.ts";
import { hasOption, valuesOf } from "../shell/arguments.ts";
import { isKnown, literal } from "../shell/command.ts";
import { framework } from "./frameworks.ts";
import { PUBLISH, WITHDRAW } from "./packages.ts";
import type { Invocation, ProgramTable } from "./spec.ts";

const MAKEFILES = { make: ["GNUmakefile", "makefile", "Makefile"], just: ["justfile", "Justfile", ".justfile"] };

function make(call: Invocation): void {
  const { command, recorder, analyser } = call;
  const given = valuesOf(call, "-f", "--file", "--makefile", "--justfile").map(({ value }) => value);
  const piped = given.includes("-") && command.input;
  if (piped && isKnown(piped)) call.use("shell", { ...literal(piped.value), computed: true });
  else if (piped || hasOption(call, "--eval")) recorder.mark("unreadable-code");
  const folder = valuesOf(call, "-C", "--directory").reduce((from, { value }) => absolute(from, value), command.folder);
  const read = (name: string): string | undefined => analyser.textOf(absolute(folder, name));
  const usual = MAKEFILES[command.name === "just" ? "just" : "make"].filter((name) => read(name) !== undefined);
  const words = call.operands.map(({ value }) => value);
  const onlyShows = hasOption(call, "-n", "--dry-run", "--just-print", "-q", "--list", "-l");
  for (const { file, goal, text } of recipesFor(given.length > 0 ? given : usual.slice(0, 1), words, read, onlyShows)) {
    analyser.follow({ path: absolute(folder, file), name: goal, folder, language: "shell", text });
  }
}

/** A module's path is an address: Go, or its proxy, asks the host that the path starts with. */
function goModules({ operands, recorder }: Invocation): void {
  for (const word of operands) {
    const [, host] = /^([\w\0-]+(?:\.[\w\0-]+)+)(?:[/@]|$)/.exec(word.value) ?? [];
    if (!host || word.value.endsWith(".go")) continue;
    if (isKnown(word) && GO_MODULE_HOSTS.includes(host)) recorder.add({ kind: "fetch", configured: true });
    else recorder.host({ ...word, value: host }, { kind: isKnown(word) ? "fetch" : "send" });
  }
}

/** A debugger has a shell escape, and can read another process's memory. */
function debug(call: Invocation): void {
  if (hasOption(call, "--pid") || call.command.args.some(({ value }) => value === "-p"))
    call.recorder.mark("credentials");
  for (const word of valuesOf(call, "-ex", "-iex", "-o", "--eval-command", "--one-line")) {
    const [, line] = /^\s*(?:!|(?:platform )?shell )(.*)/s.exec(word.value) ?? [];
    if (line) call.use("shell", { ...word, value: line });
    else if (/^\s*(?:py|script|pipe|\|)|\bsystem\b/.test(word.value)) call.recorder.mark("unreadable-code");
    else if (/^\s*show env/.test(word.value)) call.recorder.mark("credentials");
  }
}

export const BUILD_TOOLS: ProgramTable = {
  "make gmake just": {
    options: { read: "-C --directory -f --file --makefile --justfile", text: "--eval" },
    matching: [[/(?:^| )(?:-[nqrR]{0,4}p[nqrR]{0,4}|--print-data-base)(?: |$)/, "prints-settings"]],
    judge: make,
  },
  go: {
    operands: ["guess*"],
    options: { write: "-o", shell: "-exec -toolexec", text: "-run -bench" },
    matching: [
      [/^run (?:-\S+ )*(?!golang\.org\/)[\w-]+\.\w+\/\S*@/, "unknown-package"],
      [/^env -w\b/, "runs-later"],
    ],
    verbs: {
      "get install": { judge: goModules },
      list: { options: { text: "-f" }, when: { "-versions -u -m": { judge: goModules } } },
      mod: { verbs: { download: { judge: goModules } } },
    },
  },
  "mvn mvnw gradle gradlew": framework(
    /\b(?:flyway:clean|flywayClean|liquibase:dropAll|dropAll)\b/,
    [/(?:^| )(?:deploy|publish|publishPlugins|release:perform)(?: |$)/, "publishes"],
    [/\bhelp:system\b|-DshowPasswords=true/, "prints-settings"],
  ),
  dotnet: {
    ...framework(/\bef\b.{0,500} database (?:drop|update 0)\b/, [/^user-secrets list\b/, "prints-settings"]),
    verbs: { nuget: { verbs: { push: PUBLISH, delete: WITHDRAW } } },
  },
  "gdb lldb": { operands: ["guess*"], options: { text: "-ex -iex -o --eval-command --one-line" }, judge: debug },
  "gcc g++ cc c++ clang clang++ rustc pandoc": { operands: ["guess*"], options: { write: "-o" } },
};
