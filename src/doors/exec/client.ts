import fs from "node:fs";
import os from "node:os";
import { sandboxFolder } from "../../config/locations.ts";
import { codeOf, Failure, messageOf } from "../../text/failure.ts";
import { askDaemon } from "../hook/client.ts";
import { invocationOf } from "../hook/protocol.ts";
import { CommandOutput, type OutputMask } from "./output.ts";
import {
  type ExecOutput,
  type ExecRequest,
  type ExecStart,
  type ExecTarget,
  type Execution,
  IN_SANDBOX,
  NOT_RUN,
  unconfined,
} from "./protocol.ts";

const DAEMON_STOPPED = "Toolfence's daemon stopped, and its sandboxes with it; run the command again.";

/** Whether the state folder is read-only, as it is inside a host's own sandbox. The daemon is then out of reach too. */
function isInHostsSandbox(): boolean {
  try {
    fs.accessSync(sandboxFolder(), fs.constants.W_OK);
    return false;
  } catch (error) {
    return codeOf(error) !== "ENOENT";
  }
}

/**
 * The two forms of `toolfence exec` that need no command line parser: what `init`'s launchers run at every command, and
 * a call from inside a sandbox.
 */
export function plainExec(args: readonly string[]): (() => Promise<void>) | undefined {
  const [command, configFlag, config, agentFlag, agent = "", given = ""] = args;
  if (command !== "exec") return undefined;
  if (configFlag === "--config" && agentFlag === "--agent" && args.length === 6)
    return isInHostsSandbox() ? undefined : (): Promise<void> => runExec({ agent, given }, config);
  const [program, ...rest] = args.includes("--") ? args.slice(args.indexOf("--") + 1) : [];
  if (!process.env[IN_SANDBOX] || program === undefined) return undefined;
  return () => run(async () => unconfined({ command: program, args: rest }));
}

function terminalInUse(): string | undefined {
  const devices = [0, 1, 2].filter(
    (stream) => process.platform === "linux" && fs.fstatSync(stream).isCharacterDevice(),
  );
  return devices
    .map((stream) => fs.readlinkSync(`/proc/self/fd/${stream}`))
    .find((file) => /^\/dev\/pts\/\d+$/.test(file));
}

async function prepareInDaemon(exec: ExecRequest): Promise<Execution> {
  const { answer, daemon } = await askDaemon<ExecStart>({ exec });
  if ("refusal" in answer) throw new Failure(answer.refusal);
  // With no daemon to mask it, output is not shown.
  const mask: OutputMask = (text, isUnfinished) =>
    daemon
      .exchange<string | null>({ text, isUnfinished } satisfies ExecOutput)
      .then((shown) => (shown === undefined ? "" : shown));
  return {
    ...answer,
    mask: answer.masks ? mask : undefined,
    end: async (ending): Promise<string[]> => (await daemon.exchange<string[]>(ending)) ?? [DAEMON_STOPPED],
  };
}

function leave(status: number, lines: readonly string[], signal?: NodeJS.Signals): void {
  const exit = (): void => {
    // A caller tells a command that it interrupted from one that failed by how it ended.
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
    process.exit(status);
  };
  if (lines.length === 0) exit();
  else process.stderr.write(lines.map((line) => `${line}\n`).join(""), exit);
}

/** Runs a command on our own streams, and ends as it did. */
export async function run(prepare: () => Promise<Execution>): Promise<void> {
  try {
    // The code that starts processes is loaded once the request has left, while the daemon works on it.
    const loading = new Promise((resolve) => setImmediate(resolve)).then(() => import("../../process/attached.ts"));
    const [{ launch, startsJobs, mask, end }, { runAttached }] = await Promise.all([prepare(), loading]);
    const output = new CommandOutput(mask, launch, startsJobs);
    const { code, signal, forwarded } = await runAttached(output.launch, output.filters);
    const status = code ?? 128 + os.constants.signals[signal as NodeJS.Signals];
    const cause = [...forwarded].find((sent) => status === 128 + os.constants.signals[sent]);
    if (status !== 0) await output.maskFile();
    leave(status, await end({ status, complaints: output.complaints }), cause);
  } catch (error) {
    const message = messageOf(error);
    leave(NOT_RUN, [message.startsWith("Toolfence") ? message : `Toolfence did not run this command: ${message}`]);
  }
}

export const requestFor = (target: ExecTarget, config: string | undefined): ExecRequest => ({
  target,
  invocation: invocationOf({ config }),
  env: { ...process.env },
  terminal: terminalInUse(),
});

/** Has the daemon make a command's sandbox, and runs the command in it. */
export const runExec = (target: ExecTarget, config: string | undefined): Promise<void> =>
  run(() => prepareInDaemon(requestFor(target, config)));
