// A password on a command line has no format, and is known only by what stands before it.
import { secretKindOf } from "./secret-names.ts";
import { redactionOf } from "./secrets.ts";

/** One literal word. Nothing that the shell would run or expand can be hidden as one. */
const VALUE = /\\?["']?(?<value>(?<=')[^\s']+(?=')|(?<=")[^\s"\\$`]+(?=\\?")|(?<!["'])(?![[{-])[^\s"'\\$`;&|<>()]+)/y;
/** `NAME=`, `--name `, `"name": ` or a header's `Name: Bearer `. */
const NAMED =
  /(?<![\w-])(?<name>--[\w-]{1,60}(?<!stdin)(?= )|[\w-]{1,60}(?=\\?["']?[=:]))\\?["']?(?:=|: ?| )(?:(?:Bearer|Basic|token) )?/g;

/** Programs that take a password after a flag whose name does not say so. */
const FLAGS: readonly (readonly [program: string, flag: string])[] = [
  ["mysql\\w*|mariadb", "-p"],
  ["sshpass|mongosh?|(?:docker|podman|helm registry|az|oc) login", "-p ?"],
  ["redis-cli|valkey-cli", "-a "],
  ["curl", String.raw`(?:-u ?|--user[ =]|--proxy-user[ =])["']?[^\s:"']{0,100}:`],
  ["gh secret set", "(?:-b|--body)[ =]"],
];
const FLAGGED = new RegExp(
  FLAGS.map(([program, flag]) => String.raw`\b(?:${program})(?: [^\n;|&]{0,300}?)?? ${flag}`).join("|"),
  "g",
);

function isSecret(name: string | undefined, value: string): boolean {
  const kind = name === undefined ? "password" : secretKindOf(name);
  return kind === "likely" ? value.length >= 8 && /\d/.test(value) && !value.includes("://") : kind !== undefined;
}

function redactAfter(markers: RegExp, line: string): string {
  let [shown, from] = ["", 0];
  for (const marker of line.matchAll(markers)) {
    const name = marker.groups?.name;
    if (marker.index < from || (name !== undefined && secretKindOf(name) === undefined)) continue;
    VALUE.lastIndex = marker.index + marker[0].length;
    const value = VALUE.exec(line)?.groups?.value;
    if (value === undefined || !isSecret(name, value)) continue;
    shown += line.slice(from, VALUE.lastIndex - value.length) + redactionOf("secret");
    from = VALUE.lastIndex;
  }
  return shown + line.slice(from);
}

/** A command line without the values that its names and flags mark as secret. */
export const redactCommandLine = (line: string): string => redactAfter(FLAGGED, redactAfter(NAMED, line));

/** A text whose links lack the secret values of their queries. */
export const redactLinks = (text: string): string => text.replace(/:\/\/\S+/g, (link) => redactAfter(NAMED, link));
