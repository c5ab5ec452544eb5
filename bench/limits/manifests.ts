import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { KiB, type Limits, MiB, times, words } from "./limit.ts";
import { call, READS } from "./messages.ts";
import type { Trial } from "./trial.ts";

const [SUCCESS, STOPPED, UNREADABLE] = [/status\\":\\"success/, /produced more than/, /cannot be read by/];

const manifest = (trial: Trial, rest: string): string =>
  trial.write("a.clad.toml", `[tool]\nname = "t0"\nversion = "1"\ndescription = "Prints."\n${rest}`);

const served = (trial: Trial, rest: string): Promise<string> =>
  trial.converse(["serve", manifest(trial, rest), "--config", trial.write("toolfence.toml", READS)], call());

const running = (trial: Trial, exec: readonly string[], output = 'format = "text"'): Promise<string> =>
  served(trial, `[command]\nexec = ${JSON.stringify(exec)}\n[output]\n${output}`);

const printing = (trial: Trial, text: string, format: string): Promise<string> =>
  running(trial, ["cat", trial.write("output", text)], `format = "${format}"\nmax_bytes = ${32 * MiB}`);

async function fetching(trial: Trial, answer: http.RequestListener): Promise<string> {
  const server = http.createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/0`;
  return served(trial, `[http]\nmethod = "GET"\nurl = "${url}"\n[output]\nformat = "text"`).finally(() =>
    server.close().closeAllConnections(),
  );
}

export const MANIFESTS: Limits = {
  "manifest bytes": [
    [3.9 * MiB, /^exit 0/],
    [100 * MiB, /^exit 1.*larger than/],
    (trial, size) => {
      const args = times(size / 400, (at) => `[args.a${at}]\ntype = "string"\ndescription = "${words(348)}"\n`).join(
        "",
      );
      return trial.command([
        "manifest",
        "validate",
        manifest(trial, `${args}[command]\nexec = ["true"]\n[output]\nformat = "text"`),
      ]);
    },
  ],
  "program output bytes": [
    [MiB, SUCCESS],
    [100_000 * MiB, STOPPED],
    (trial, size) => running(trial, ["head", "-c", `${size}`, "/dev/zero"]),
  ],
  "program output bytes, at the largest max_bytes": [
    [32 * MiB, SUCCESS],
    [200 * MiB, STOPPED],
    (trial, size) => printing(trial, words(size), "text"),
  ],
  "program output that needs escapes": [
    [4 * MiB, SUCCESS],
    [32 * MiB, /too large/],
    (trial, size) => printing(trial, "\0".repeat(size), "text"),
  ],
  "program error bytes": [
    [64 * KiB, SUCCESS],
    [1000 * MiB, SUCCESS],
    (trial, size) => running(trial, ["sh", "-c", `head -c ${size} /dev/zero >&2`]),
  ],
  "program seconds": [
    [1, SUCCESS],
    [1000, /took longer than/],
    (trial, size) =>
      served(trial, `timeout_seconds = 2\n[command]\nexec = ["sleep", "${size}"]\n[output]\nformat = "text"`),
  ],
  "JSON Lines values": [
    [1_990_000, SUCCESS],
    [16_000_000, UNREADABLE],
    (trial, size) => printing(trial, "1\n".repeat(size), "jsonl"),
  ],
  "CSV values": [
    [1_990_000, SUCCESS],
    [32_000_000, UNREADABLE],
    (trial, size) => printing(trial, `a\n${"1\n".repeat(size / 2)}`, "csv"),
  ],
  "CSV headings, repeated in each row": [
    [30 * MiB, SUCCESS],
    [50_000 * MiB, UNREADABLE],
    (trial, size) => printing(trial, `${words(256 * KiB)}\n${"1\n".repeat(size / (256 * KiB))}`, "csv"),
  ],
  "XML values": [
    [1_990_000, SUCCESS],
    [8_000_000, UNREADABLE],
    (trial, size) => printing(trial, `<a>${"<b/>".repeat(size)}</a>`, "xml"),
  ],
  "XML levels": [
    [100, SUCCESS],
    [1_000_000, UNREADABLE],
    (trial, size) => printing(trial, "<a>".repeat(size) + "</a>".repeat(size), "xml"),
  ],
  "HTTP body bytes": [
    [MiB, SUCCESS],
    [400 * MiB, STOPPED],
    (trial, size) => fetching(trial, (_, response) => response.end(words(size))),
  ],
  "HTTP redirects": [
    [5, SUCCESS],
    [1_000_000, /redirects more than/],
    (trial, size) =>
      fetching(trial, ({ url = "" }, response) => {
        const next = Number(url.slice(1)) + 1;
        response.writeHead(next > size ? 200 : 302, { location: `/${next}` }).end();
      }),
  ],
};
