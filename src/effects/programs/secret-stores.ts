import { hasOption, valuesOf } from "../shell/arguments.ts";
import type { Invocation, ProgramSpec, ProgramTable } from "./spec.ts";

const CREDENTIALS: ProgramSpec = { marks: ["credentials"] };

function sshKeygen(call: Invocation): void {
  const onlyShows = hasOption(call, "-l", "-y", "-F") && !hasOption(call, "-p", "-c", "-R", "-t");
  for (const file of valuesOf(call, "-f")) call.use(onlyShows ? "key" : "write", file);
}

/** Programs that keep, decrypt or hand out secrets. */
export const SECRET_STORES: ProgramTable = {
  security: {
    judge: ({ operands: [verb], recorder }): void => {
      if (/^(?:find-(?:identity|certificate)|list-keychains|verify-cert)$/.test(verb?.value ?? "")) return;
      const entry = /^find-.*-password$/.test(verb?.value ?? "") ? "keychain-entry" : "program";
      recorder.add({ kind: "secret", source: verb?.value === "dump-keychain" ? "keychain" : entry });
    },
  },
  "secret-tool keyring keyctl kwallet-query pass gopass op bw lpass vault doppler cmdkey get-credential get-secret get-storedcredential":
    CREDENTIALS,
  "docker-credential-osxkeychain docker-credential-desktop docker-credential-pass gcore": CREDENTIALS,
  pbpaste: { ...CREDENTIALS, matching: [[/^/, "observes", "the clipboard"]] },
  "ssh-add": { ...CREDENTIALS, when: { "-l -L": { marks: [] } } },
  "ssh-keygen": { options: { text: "-f -t -C -N -b" }, judge: sshKeygen },
  gpg: {
    operands: ["guess*"],
    options: { write: "-o --output" },
    matching: [
      [/--export-secret|--decrypt|(?:^| )-d\b/, "credentials"],
      [/--decrypt|(?:^| )-[a-z]?d/, "decodes"],
    ],
  },
  "age rage": { operands: ["guess*"], options: { write: "-o --output" }, when: { "-d --decrypt": CREDENTIALS } },
  sops: { ...CREDENTIALS, when: { "-e --encrypt": { marks: [] } } },
  "dotenv dotenvx infisical": {
    matching: [[/^(?:-\S+ \S+ ){0,4}(?:list|get|decrypt|export|secrets|-p)(?: |$)/, "prints-settings"]],
  },
  "ansible-vault": { operands: ["guess*"], matching: [[/^(?:view|decrypt)\b/, "prints-settings"]] },
};
