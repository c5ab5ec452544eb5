import { loadConfig, withOrigins } from "../../config/config.ts";
import { analyseHostTool } from "../../effects/commands/host-tools.ts";
import { GuardCore } from "../../guard/guard.ts";
import { foldersOf, type Project } from "../../guard/paths/project.ts";
import type { GuardSession } from "../../guard/session.ts";
import { inSession, shellContext } from "../../guard/tools/shell-context.ts";
import type { Toolset } from "../../guard/tools/toolset.ts";
import type { HookedHost } from "../../knowledge/hosts/host.ts";
import { startForwarding } from "../../ledger/forward.ts";
import { type Ledger, openLedger } from "../../ledger/ledger.ts";
import { COVERAGE } from "../../lineage/session.ts";
import { canonical } from "../../text/json.ts";
import { Recent } from "../../text/recent.ts";
import type { HookCall, HookEvent } from "./event.ts";
import { type HookInvocation, TEST_SESSION } from "./protocol.ts";
import { definitionOf, toolSourceOf } from "./tool-source.ts";

const report = (problem: string): void => void process.stderr.write(`${problem}\n`);

const masksResults = ({ hook }: HookedHost): boolean => hook.dialect.replacement !== undefined;

/** A guard, with the tools that it has been shown. */
export class OpenGuard {
  readonly guard: GuardCore;
  readonly #toolsets = new Recent<Toolset>(500);
  readonly #downloads: Set<string>;

  constructor(guard: GuardCore, downloads: Set<string>) {
    this.guard = guard;
    this.#downloads = downloads;
  }

  /** Only a command that has run changes what is known of downloads. One that is being judged works on a copy. */
  noteRan({ cwd }: HookEvent, { kind, input }: HookCall, project: Project): void {
    if (kind === "bash" || kind === "powershell")
      analyseHostTool(kind, input, shellContext(cwd, project.root, this.#downloads));
  }

  sessionFor(
    door: "hook" | "exec",
    { host, session: id, hostSession }: Pick<HookEvent, "host" | "session" | "hostSession">,
    project: Project,
    { environment = {} }: HookInvocation,
  ): Promise<GuardSession> {
    const local = { folder: project.root, project, environment, masksResults: masksResults(host) };
    return this.guard.session({
      door,
      agent: { host: host.id, hostSession },
      id,
      coverage: COVERAGE.hook,
      project: project.root,
      local: id.startsWith(TEST_SESSION) ? undefined : local,
    });
  }

  /** `sandboxed` says that the call is a command which will surely be confined. */
  toolsetFor({ host, cwd, session }: HookEvent, call: HookCall, project: Project, sandboxed = false): Toolset {
    const { kind } = call;
    const server = call.server ?? host.id;
    const definition = definitionOf(call, kind);
    return this.#toolsets.obtain(
      JSON.stringify([host.id, session, server, kind, cwd, project, sandboxed, canonical(definition)]),
      () =>
        this.guard.toolset({
          server,
          folder: project.root,
          project,
          cwd,
          tools: [
            toolSourceOf(call, definition, host, project, () =>
              inSession(
                { ...shellContext(cwd, project.root, new Set(this.#downloads)), sandboxed },
                foldersOf(project),
                session,
                masksResults(host),
              ),
            ),
          ],
        }),
    );
  }
}

/** The config is read at every call, so a change holds at once. What is costly to open is kept while it is the same. */
export class Guards {
  readonly #downloads = new Set<string>();
  readonly #guards = new Recent<Promise<OpenGuard>>(16);
  readonly #ledgers = new Recent<Promise<Ledger>>();
  readonly #forwardings = new Map<
    string | undefined,
    { key: string; running: { stop(): Promise<void> } | undefined }
  >();

  /** A `dry` guard only previews calls, and so records nothing by being opened. */
  async open(
    file: string | undefined,
    project: Project,
    dry = false,
  ): Promise<{ open: OpenGuard; notices: readonly string[] }> {
    const { notices, ...loaded } = withOrigins(await loadConfig(file, project.start, project.main), project.origins);
    const config = { ...loaded, notices: [] };
    const open = await this.#guards.open(JSON.stringify([config, dry]), async () => {
      const ledger = await this.#ledgers.open(JSON.stringify(config.ledger), () =>
        openLedger({ ...config.ledger, warn: report }),
      );
      return new OpenGuard(await GuardCore.open({ config, ledger, dry }), this.#downloads);
    });
    await this.#forward(open.guard);
    return { open, notices };
  }

  /** Records go to the collector that each config names now. */
  async #forward({ config, ledger }: GuardCore): Promise<void> {
    const collector = config.settings.audit?.forward;
    const key = JSON.stringify([collector, config.ledger]);
    const current = this.#forwardings.get(config.file);
    if (current?.key === key) return;
    this.#forwardings.set(config.file, { key, running: collector && startForwarding(ledger, collector, report) });
    await current?.running?.stop();
  }

  async close(): Promise<void> {
    for (const { running } of this.#forwardings.values()) await running?.stop();
    for (const ledger of this.#ledgers.values()) await (await ledger).close();
  }
}
