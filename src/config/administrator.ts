import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { PolicySource } from "../policy/parse.ts";
import { Failure } from "../text/failure.ts";
import { CONFIG_NAME } from "./locations.ts";
import { isMissing, readTextFile } from "./read-file.ts";

const SYSTEM_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/Toolfence",
  win32: "C:\\ProgramData\\Toolfence",
};
const KEY_NAME = "admin.pub";
const SIGNATURE_FORMAT = "toolfence-config-1";

const keyBeside = (file: string): string => path.join(path.dirname(file), KEY_NAME);

/** The variable counts only where the system has no such file, so it can add an administrator and never remove one. */
export function administratorFile(): string | undefined {
  const system = path.join(SYSTEM_FOLDERS[process.platform] ?? "/etc/toolfence", CONFIG_NAME);
  if (!isMissing(system) || !isMissing(keyBeside(system))) return system;
  const named = process.env.TOOLFENCE_ADMIN_CONFIG;
  return named ? path.resolve(named) : undefined;
}

const signedBytes = (text: string, policies: readonly PolicySource[]): Buffer =>
  Buffer.from(
    JSON.stringify([
      SIGNATURE_FORMAT,
      ...[text, ...policies.map((policy) => policy.text)].map((part) => part.replaceAll("\r\n", "\n")),
    ]),
  );

function readKey(file: string, parse: (pem: string) => KeyObject): KeyObject {
  const pem = readTextFile(file);
  try {
    const key = parse(pem);
    if (key.asymmetricKeyType === "ed25519") return key;
  } catch {
    // Reported below, without the library's words, which could quote the key.
  }
  throw new Failure(
    `${file} is not an unencrypted Ed25519 key in PEM form; make one with \`openssl genpkey -algorithm ed25519\``,
  );
}

/** With a public key beside it, the config and its policy files must be exactly what was signed. */
export function checkSignature(file: string, text: string, policies: readonly PolicySource[]): void {
  if (isMissing(keyBeside(file))) return;
  const [format = "", encoded = ""] = readTextFile(`${file}.sig`).trim().split(/\s+/);
  if (format !== SIGNATURE_FORMAT && /^toolfence-config-\d+$/.test(format))
    throw new Failure(`${file}.sig is of the format ${format}, which needs a newer Toolfence`);
  const signature = Buffer.from(encoded, "base64url");
  if (verify(null, signedBytes(text, policies), readKey(keyBeside(file), createPublicKey), signature)) return;
  throw new Failure(
    `${file} or one of its policy files is not what ${file}.sig signs; sign it again with toolfence config sign`,
  );
}

export function writeSignature(file: string, policies: readonly PolicySource[], privateKeyFile: string): void {
  const signature = sign(null, signedBytes(readTextFile(file), policies), readKey(privateKeyFile, createPrivateKey));
  fs.writeFileSync(`${file}.sig`, `${SIGNATURE_FORMAT} ${signature.toString("base64url")}\n`);
}
