import { once } from "node:events";
import http from "node:http";
import { onTestFinished } from "vitest";
import { argumentCheck, normalise } from "../../src/manifest/arguments.ts";
import { loadManifest } from "../../src/manifest/load.ts";
import { planOf, runManifest } from "../../src/manifest/run.ts";
import { toJson, toPlain } from "../../src/text/json.ts";
import { lossless } from "../support/json.ts";
import { project } from "../support/project.ts";

/** `body` goes on from the [tool] table. */
export const manifestText = (body: string, name = "probe") =>
  `[tool]\nname = "${name}"\nversion = "1"\nbinary = "x"\ndescription = "A probe"\n${body}\n${body.includes("[output]") ? "" : '[output]\nformat = "text"\n'}`;

export const argument = (name: string, type = "string", more = "") => `[args.${name}]\ntype = "${type}"\n${more}\n`;

export const nodeRunning = (code: string, ...rest: string[]) =>
  `[command]\nexec = ${JSON.stringify([process.execPath, "-e", code, ...rest])}\n`;

export function load(body: string, files = {}) {
  return loadManifest(project(files).write("tools/probe.clad.toml", manifestText(body)));
}

/** What would run, or the code and field of the refusal. */
export function plan(manifest, args = {}) {
  const normal = normalise(manifest, lossless(args));
  const checked = argumentCheck(manifest)(normal);
  const planned = checked.ok ? planOf(manifest, normal) : checked;
  return planned.ok ? toPlain(toJson(planned.value.details)) : `${planned.refusal.code} ${planned.refusal.field}`;
}

export const run = async (manifest, args = {}) => toPlain((await runManifest(manifest, lossless(args))).envelope);

/** A server on the loopback address that remembers its requests. */
export async function loopback(answer) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    requests.push({ method: request.method, url: request.url, headers: request.headers, body });
    answer(requests.at(-1), response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { requests, port: server.address().port, origin: `http://127.0.0.1:${server.address().port}` };
}
