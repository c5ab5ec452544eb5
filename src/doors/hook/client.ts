import fs from "node:fs";
import { connect } from "node:net";
import path from "node:path";
import { stateFault } from "../../config/locations.ts";
import { codeOf, Failure, messageOf } from "../../text/failure.ts";
import {
  addressIn,
  blocked,
  Connection,
  daemonFolder,
  daemonOf,
  enterDaemonFolder,
  type HookFlags,
  type HookInvocation,
  type HookReply,
  invocationOf,
  LARGEST_EVENT,
  SOCKET_SUFFIX,
} from "./protocol.ts";

/** Hosts run the tool when a hook outlasts their time-out, so ours must end first. */
const DEADLINE_MS = 12_000;
/** Built from replies.ts, and kept out of this bundle. */
const REPLIES = "./hook-replies.js";
const POLL_MS = 25;
const STALE_START_MS = 6_000;
const MOST_HANG_UPS = 3;

/** The flags of `toolfence hook`, if there are none that need the full command line parser. */
export function plainHookFlags([command, ...rest]: readonly string[]): HookFlags | undefined {
  if (command !== "hook" || rest.length % 2 === 1) return undefined;
  const flags: Record<string, string | undefined> = {};
  for (let index = 0; index < rest.length; index += 2) {
    if (rest[index] !== "--host" && rest[index] !== "--config") return undefined;
    flags[rest[index]?.slice(2) ?? ""] = rest[index + 1];
  }
  return flags;
}

function readEvent(): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    process.stdin.on("data", (chunk: Buffer) => {
      length += chunk.length;
      if (length > LARGEST_EVENT) reject(new Error(`the event is larger than ${LARGEST_EVENT} bytes`));
      else chunks.push(chunk);
    });
    process.stdin.once("end", () => resolve(Buffer.concat(chunks))).once("error", reject);
  });
}

/** Of many clients that find no daemon, one starts it. The daemon removes the mark once it listens. */
function mayStart(mark: string): boolean {
  const since = fs.statSync(mark, { throwIfNoEntry: false })?.mtimeMs;
  if (since !== undefined && Math.abs(Date.now() - since) > STALE_START_MS) fs.rmSync(mark, { force: true });
  try {
    // An empty file would fit even on a full disk, and the daemon could then not say why it failed.
    fs.writeFileSync(mark, "starting", { flag: "wx" });
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    if (fs.existsSync(mark)) fs.rmSync(mark);
    throw stateFault(error);
  }
}

/** Sends a request to the daemon, which is started if there is none. The connection stays open for more. */
export async function askDaemon<Answer extends object>(
  request: { readonly invocation: HookInvocation } | { readonly exec: unknown },
  event?: Uint8Array,
): Promise<{ answer: Answer; daemon: Connection }> {
  const script = fs.realpathSync.native(process.argv[1] as string);
  const { name, identity } = daemonOf(script);
  enterDaemonFolder();
  let [started, ended, hangUps] = [false, false, 0];
  while (hangUps < MOST_HANG_UPS) {
    const gaveUp = ended;
    const daemon = await Connection.open(connect(addressIn(name + SOCKET_SUFFIX)));
    const answer = await daemon?.exchange<Answer>({ identity, ...request, length: event?.length ?? 0 }, event);
    if (daemon && answer) return { answer, daemon };
    if (gaveUp) break;
    if (daemon) hangUps++;
    else if (!started && mayStart(`${name}.starting`)) {
      started = true;
      const { startDetached } = await import("../../process/detached.ts");
      startDetached(script, ["daemon", "run"], fs.openSync("log", "w", 0o600), () => {
        ended = true;
      });
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  if (started) fs.rmSync(`${name}.starting`, { force: true });
  throw new Failure(
    `its daemon does not stay up; see ${path.join(daemonFolder(), "log")}, or add --no-daemon to the hook`,
  );
}

let isFinishing = false;

function finish({ status, stdout, stderr }: HookReply): void {
  // A verdict that comes while a failure is being reported must not be printed beside it.
  if (isFinishing) return;
  isFinishing = true;
  const exit = (): never => process.exit(status);
  // Streams are made on first use, which a silent pass is spared.
  const printOut = (): unknown => (stdout ? process.stdout.write(stdout, exit) : exit());
  if (stderr) process.stderr.write(stderr, printOut);
  else printOut();
}

/** Reads the event, prints the answer and exits. Whatever goes wrong, it blocks. */
export function runHook(answer: (event: Buffer) => Promise<HookReply>, flags: HookFlags = {}): void {
  let event: Buffer = Buffer.alloc(0);
  const fail = (error: unknown): void =>
    void (import(REPLIES) as Promise<typeof import("./replies.ts")>)
      .then(({ replyToFailure }) => replyToFailure(messageOf(error), event, invocationOf(flags)))
      .catch(() => blocked(messageOf(error)))
      .then(finish);
  process.once("uncaughtException", (error) => {
    process.on("uncaughtException", () => process.exit(2));
    fail(error);
  });
  // Most hosts run the tool when a signal ends the hook.
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => fail(`the hook got ${signal}`));
  setTimeout(
    fail,
    DEADLINE_MS,
    `no verdict came within ${DEADLINE_MS / 1000} s; if this lasts, run \`toolfence daemon stop\``,
  );
  readEvent()
    .then((bytes) => {
      event = bytes;
      return answer(bytes);
    })
    .then(finish, fail);
}

export const runHookClient = (flags: HookFlags): void =>
  runHook(async (event) => (await askDaemon<HookReply>({ invocation: invocationOf(flags) }, event)).answer, flags);
