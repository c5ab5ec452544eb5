import { valuesOf } from "../shell/command.ts";
import { printsSettings } from "./conventions.ts";
import type { Invocation, ProgramSpec, ProgramTable } from "./spec.ts";
import { CLIPBOARD } from "./text.ts";

const CREDENTIALS: ProgramSpec = { facts: ["credentials"] };

function sshKeygen(call: Invocation): void {
  const onlyShows = call.has("-l -y -F") && !call.has("-p -c -R -t");
  call.use(onlyShows ? "key" : "write", call.words("-f"));
}

function keychain(call: Invocation): void {
  const [verb = ""] = valuesOf(call.operands);
  if (/^(?:find-(?:identity|certificate)|list-keychains|verify-cert)$/.test(verb)) return;
  const entry = /^find-.*-password$/.test(verb) ? "keychain-entry" : "program";
  call.record({ kind: "secret", source: verb === "dump-keychain" ? "keychain" : entry });
}

const READS_CLIPBOARD: ProgramSpec = {
  ...CREDENTIALS,
  what: "reads the clipboard, which may hold a password",
  matching: [[/^/, "observes", CLIPBOARD]],
};

/** Programs that keep, decrypt or hand out secrets. */
export const SECRET_STORES: ProgramTable = {
  security: { handler: keychain },
  "secret-tool keyring keyctl kwallet-query pass gopass op bw lpass vault doppler cmdkey get-credential get-secret get-storedcredential":
    CREDENTIALS,
  "docker-credential-osxkeychain docker-credential-desktop docker-credential-pass gcore": CREDENTIALS,
  "pbpaste wl-paste get-clipboard": READS_CLIPBOARD,
  "xclip xsel": {
    operands: ["guess*"],
    options: { text: "-selection -sel" },
    when: { "-o --output": READS_CLIPBOARD },
  },
  "ssh-add": { ...CREDENTIALS, when: { "-l -L": { facts: [] } } },
  "ssh-keygen": { options: { text: "-f -t -C -N -b" }, handler: sshKeygen },
  gpg: {
    operands: ["guess*"],
    options: { write: "-o --output" },
    matching: [
      [/--export-secret|--decrypt|(?:^| )-d\b/, "credentials"],
      [/--decrypt|(?:^| )-[a-z]?d/, "decodes"],
      [/--symmetric|--encrypt|(?:^| )-[ce]\b/, "encodes", "encrypts"],
    ],
  },
  "age rage": { operands: ["guess*"], options: { write: "-o --output" }, when: { "-d --decrypt": CREDENTIALS } },
  sops: { ...CREDENTIALS, when: { "-e --encrypt": { facts: [] } } },
  "dotenv dotenvx infisical": {
    matching: [printsSettings(/^(?:-\S+ \S+ ){0,4}(?:list|get|decrypt|export|secrets|-p)(?: |$)/)],
  },
  "ansible-vault": { operands: ["guess*"], matching: [printsSettings(/^(?:view|decrypt)\b/)] },
};
