import type { Destination, DestinationKind, Effect, Hazard, Operation } from "../../kernel/operation.ts";
import { isWithin } from "../../text/within.ts";
import { destinationOf } from "../destinations/normal-form.ts";
import { isKnown, type ShellWord, UNKNOWN } from "../shell/command.ts";
import type { WorkMeter } from "../shell/walker.ts";
import { type Access, isRoutine, matchesOf } from "./places.ts";
import { absolute, isAbsolute, type ShellSetting } from "./setting.ts";
import { holdsOnlyTokens, inToolchain, standInsFor } from "./unknown-words.ts";

const EFFECT_OF: Readonly<Record<Hazard, Effect>> = {
  "hidden-code": "execute",
  credentials: "read",
  "runs-later": "write",
  destructive: "delete",
  "unknown-target": "execute",
  "controls-guard": "admin",
};

/** What a table entry can say of a command as a whole. */
export type Mark = Hazard | "send" | "admin";

const LOOPBACK = /^(?:localhost|[\w-]+\.localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[?::1\]?)$/;
const METADATA =
  /^(?:169\.254\.\d+\.\d+|metadata(?:\.google\.internal)?|100\.100\.100\.200|\[(?:fd00:ec2::254|::ffff:a9fe:[\da-f]+)\])$/;
const DISK = /^\/dev\/(?:[shv]d[a-z]|xvd|nvme|r?disk|mmcblk|mapper\/|md\d|k?mem$)/;
const LONGEST_PATH = 4096;
const PATH_LIMIT = 5_000;

/** Gathers what the commands of one call do, and gives it as operations. */
export class Findings {
  readonly setting: ShellSetting;
  /** Every parse of shell text for this call must count on it. */
  readonly meter: WorkMeter;
  /** Set once the call has given a toolchain another place, which its commands would then print. */
  toolchainMoved = false;
  readonly #field: string;
  readonly #paths = { read: new Set<string>(), write: new Set<string>(), delete: new Set<string>() };
  readonly #others = new Map<string, Operation>();
  #pathsSeen = 0;
  #fillsCredentials = false;
  #opensDescriptor = false;

  constructor(setting: ShellSetting, field: string, meter: WorkMeter = { work: 0 }) {
    this.meter = meter;
    this.setting = setting;
    this.#field = field;
  }

  operations(): Operation[] {
    // On Linux, `/dev/fd/3` opens for reading a file that was opened only to write.
    if (this.#fillsCredentials && this.#opensDescriptor) this.mark("credentials");
    const onPaths = (["read", "write", "delete"] as const)
      .filter((effect) => this.#paths[effect].size > 0)
      .map((effect) => ({
        effects: [effect],
        destinations: Array.from(this.#paths[effect], (path) => this.#destination("path", path)),
      }));
    return [...onPaths, ...this.#others.values()];
  }

  mark(mark: Mark): void {
    if (mark === "send" || mark === "admin") this.#add({ effects: [mark], destinations: [] });
    else this.#add({ effects: [EFFECT_OF[mark]], destinations: [], hazards: [mark] });
  }

  /** A word that names files, as seen from `folder`. */
  file(access: Access, word: ShellWord, folder: string): void {
    if (word.value === "" || word.value === "-") return;
    const [, host] = /^\/dev\/(?:tcp|udp)\/([^/]*)/.exec(word.value) ?? [];
    const known = isKnown(word) ? [word.value] : this.#standIns(word);
    // `rm -r build/$X` is not `rm -r build/*` when X holds `..`.
    const guessed = access === "delete" && !isKnown(word) && word.from.length === 0;
    const lost = known?.some((path) => folder.includes(UNKNOWN) && !isAbsolute(path));
    if (host !== undefined) this.host({ ...word, value: host });
    else if (known && !guessed && !lost) {
      for (const path of known) this.#pattern(access, absolute(folder, path), word.glob || !isKnown(word));
    } else if (access !== "list") this.mark("unknown-target");
  }

  /** Whether a word plainly names one place in the project. */
  isInProject(word: ShellWord, folder: string): boolean {
    const { files, project, home } = this.setting;
    const path = absolute(folder, word.value);
    const plain = !word.glob && !path.includes(UNKNOWN) && path.length <= LONGEST_PATH;
    return plain && !isWithin(home, project) && isWithin(files.realPath(path), project);
  }

  /** A file that is written and not read. That shows nothing of the project's `.env`, so only its folder is judged. */
  fill(word: ShellWord, folder: string): void {
    const path = absolute(folder, word.value);
    const [, holder] = /^(.*)\/\.env(?:\.\w+)?$/.exec(path) ?? [];
    if (holder && this.isInProject(word, folder) && this.setting.files.realPath(path) === path) {
      this.path("write", holder);
      this.#fillsCredentials = true;
    } else this.file("write", word, folder);
  }

  /** The paths that a known word stands for. */
  namesOf(word: ShellWord, folder: string): string[] {
    const path = absolute(folder, word.value);
    return (word.glob && matchesOf(path, this.setting.files)) || [path];
  }

  path(access: Access, path: string): void {
    this.#opensDescriptor ||= access === "read" && /\/(?:fd\/|dev\/std)/.test(path);
    if (++this.#pathsSeen > PATH_LIMIT || path.length > LONGEST_PATH) this.mark("unknown-target");
    else if (!isRoutine(access, path, this.setting)) {
      const changes = access === "write" || access === "delete";
      this.#paths[changes ? access : "read"].add(path);
      const everything = access === "delete" && this.#holdsProject(path);
      if (everything || (changes && DISK.test(path))) this.mark("destructive");
      if (/^\/proc\/.*\/(?:environ|mem)$/.test(path)) this.mark("credentials");
    }
  }

  /** A request to a URL. One that carries no data of the agent's choosing only fetches. */
  url(word: ShellWord, carriesData: boolean): void {
    const address = /^[a-z][a-z\d+.-]*:\/\//i.test(word.value) ? word.value : `http://${word.value}`;
    const authority = address.split(/[/?#]/, 3)[2] ?? "";
    // Parsers disagree about where such a host ends.
    const unclear = /[\\\s{]/.test(authority) || authority.replace(/:[^:@]*$/, "").includes(UNKNOWN);
    const url = unclear ? null : URL.parse(address.replace(`:${UNKNOWN}`, "").replaceAll(UNKNOWN, "_"));
    if (address.toLowerCase().startsWith("file:") && url)
      this.path(carriesData ? "write" : "read", this.#destination("path", `file://${url.pathname}`).value);
    else if (!url || word.value.includes(`@${UNKNOWN}`)) this.mark("unknown-target");
    else if (this.#leavesMachine(url.hostname)) {
      const fetchOnly = !carriesData && (isKnown(word) || holdsOnlyTokens(word));
      this.#add({ effects: ["send"], destinations: [this.#destination("url", url.href)], fetchOnly });
    }
  }

  /** A connection to `user@host:port`, or any part of that. */
  host(word: ShellWord, fetchOnly = false): void {
    const host = word.value
      .replace(/^\w+:\/\//, "")
      .replace(/^[^/]*@/, "")
      .replace(/(?<!:):[^:\]]*$|\/.*/s, "");
    if (host.includes(UNKNOWN)) this.mark("unknown-target");
    else if (this.#leavesMachine(host.toLowerCase())) {
      this.#add({ effects: ["send"], destinations: [this.#destination("host", host.toLowerCase())], fetchOnly });
    }
  }

  send(kind: DestinationKind, word: ShellWord, also: readonly Effect[] = []): void {
    if (isKnown(word)) this.#add({ effects: ["send", ...also], destinations: [this.#destination(kind, word.value)] });
    else this.mark("unknown-target");
  }

  #standIns(word: ShellWord): string[] | undefined {
    const installed = this.toolchainMoved ? undefined : inToolchain(word);
    const paths = installed ? [installed] : standInsFor(word);
    // A command that fails prints nothing, and `$(...)/etc` is then a path from the root.
    const bare = word.value.replaceAll(UNKNOWN, "");
    const top = bare.split("/", 2).join("/");
    const mayBeRooted =
      word.value.startsWith(UNKNOWN) && isAbsolute(bare) && (/[*?[]/.test(top) || this.setting.files.kind(top));
    return paths && mayBeRooted ? [...paths, bare] : paths;
  }

  #leavesMachine(host: string): boolean {
    if (METADATA.test(host)) this.mark("credentials");
    return !LOOPBACK.test(host);
  }

  #holdsProject(path: string): boolean {
    const { files, project } = this.setting;
    return isWithin(project, files.realPath(path.replace(/\/\.?\*+$/, "") || "/"));
  }

  #pattern(access: Access, path: string, glob: boolean): void {
    this.path(access, path);
    if (!glob || path.length > LONGEST_PATH || this.#pathsSeen > PATH_LIMIT) return;
    const matches = matchesOf(path, this.setting.files);
    if (!matches && access !== "list") this.mark("unknown-target");
    for (const match of matches ?? []) this.path(access, match);
  }

  #destination(kind: DestinationKind, value: string): Destination {
    return destinationOf(kind, value, this.#field);
  }

  #add(operation: Operation): void {
    this.#others.set(JSON.stringify(operation), operation);
  }
}
