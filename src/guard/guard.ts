import type { Config } from "../config/config.ts";
import { localUser } from "../config/locations.ts";
import { checkoutAt } from "../config/repository.ts";
import { createHost, type Host } from "../kernel/boundary.ts";
import { EFFECTS } from "../kernel/operation.ts";
import type { Refusal } from "../kernel/refusal.ts";
import { serverIdentity } from "../kernel/registry.ts";
import { ANY_RESOURCE, type Ceiling } from "../kernel/scope.ts";
import type { Variable } from "../knowledge/env-file.ts";
import { type Ledger, openLedger } from "../ledger/ledger.ts";
import { DEFAULT_TENANT } from "../ledger/tenant.ts";
import { COVERAGE, type LineageSession } from "../lineage/session.ts";
import { LineageTracker } from "../lineage/tracker.ts";
import { PolicySet } from "../policy/policy-set.ts";
import { RequestStates } from "./approvals/request-states.ts";
import { senderOn, type WebhookSender } from "./approvals/webhook.ts";
import { Authority, type CallerClaims } from "./authority.ts";
import { KnownSecrets } from "./content/known-secrets.ts";
import { type WorkingFolders, Workspace } from "./paths/workspace.ts";
import { savePolicyVersion } from "./policy-history.ts";
import type { Approvers, SessionHost } from "./services.ts";
import { GuardSession } from "./session.ts";
import { type GuardedServer, type ServerTools, serverTools } from "./tools/server-tools.ts";
import type { ToolContext, ToolSource } from "./tools/tool.ts";
import { Toolset } from "./tools/toolset.ts";
import { ProjectWork } from "./work/project-work.ts";

export interface GuardCoreOptions {
  readonly config: Config;
  /** One that the caller opened and will close. Otherwise the config's is opened, and closed with the guard. */
  readonly ledger?: Ledger | undefined;
  /** In place of the config's. */
  readonly policies?: PolicySet | undefined;
  /** It will only explain calls, so its policies are not recorded as being in force. */
  readonly dry?: boolean | undefined;
  /** The most that any call may be granted. */
  readonly ceiling?: Ceiling | undefined;
  /** For the person who runs the guard. Lines are already safe for a terminal. */
  readonly log?: ((line: string) => void) | undefined;
}

/** Turns on snapshots, questions before a loss, and known secrets. */
export interface LocalOptions extends WorkingFolders {
  /** The variables in which to look for secrets. By default, this process's. */
  readonly environment?: NodeJS.ProcessEnv | undefined;
  /** Whether the model reads the result that the guard gives back, and not the tool's own. */
  readonly masksResults: boolean;
  /** Set for a server on another machine, which can change no file here. */
  readonly isRemote?: boolean | undefined;
}

export interface GuardSessionOptions extends Partial<CallerClaims>, LineageSession {
  /** As the audit log names it. */
  readonly door: string;
  readonly agent?: SessionHost | undefined;
  /** For a door that serves one person on their own machine. */
  readonly local?: LocalOptions | undefined;
  /** What the door gives the server. The secrets among these are masked in its results. */
  readonly serverValues?: readonly Variable[] | undefined;
  /** Without these, the caller answers the questions about their own calls. */
  readonly approvers?: Approvers | undefined;
}

export interface HostTools extends WorkingFolders {
  readonly server: string;
  readonly tools: readonly ToolSource[];
  readonly withheld?: ReadonlyMap<string, Refusal> | undefined;
  readonly known?: ToolContext["known"];
}

/** The one guard behind every door. Its config never changes: to reload, open another on the same ledger. */
export class GuardCore {
  readonly config: Config;
  readonly ledger: Ledger;
  readonly policies: PolicySet;
  readonly #host: Host;
  readonly #log: (line: string) => void;
  readonly #ownsLedger: boolean;
  #webhook: WebhookSender | undefined;
  #forwarding: { stop(): Promise<void> } | undefined;
  readonly #trackers = new Map<string, LineageTracker>();

  private constructor(options: GuardCoreOptions, policies: PolicySet, ledger: Ledger) {
    this.config = options.config;
    this.ledger = ledger;
    this.policies = policies;
    this.#host = createHost(options.ceiling ?? { effects: EFFECTS, resources: ANY_RESOURCE });
    this.#log = options.log ?? ((): void => {});
    this.#ownsLedger = options.ledger === undefined;
  }

  /** Rejects with a `Failure` on a policy that is not valid or a ledger that cannot be opened. */
  static async open(options: GuardCoreOptions): Promise<GuardCore> {
    const { config, log } = options;
    const policies = options.policies ?? new PolicySet(config.preset, config.policies, config.facts);
    for (const line of [...config.notices, ...policies.warnings]) log?.(line);
    const guard = new GuardCore(
      options,
      policies,
      options.ledger ?? (await openLedger({ ...config.ledger, warn: log })),
    );
    try {
      await guard.#forward();
      const { webhook } = config.approvals;
      if (webhook && !options.dry) guard.#webhook = senderOn(guard.ledger, webhook, guard.#log);
      if (!options.dry) await savePolicyVersion(guard.ledger.tenant(DEFAULT_TENANT).policies, config, policies.version);
    } catch (error) {
      await guard.close();
      throw error;
    }
    return guard;
  }

  /** The groups whose members some question may need. */
  get approverGroups(): string[] {
    return [this.config.approvals, ...this.policies.own].flatMap(({ approvers }) => approvers ?? []);
  }

  /** For a server's tools, which are scanned and pinned. */
  registry(server: GuardedServer, tenant = DEFAULT_TENANT): ServerTools {
    const { config, policies } = this;
    return serverTools(server, {
      config,
      policies,
      role: this.#host.roles.registry,
      pins: this.ledger.tenant(tenant).pins,
      log: this.#log,
    });
  }

  /** For tools that the host itself defines, which need no pins. */
  toolset({ server, tools, withheld, known, ...folders }: HostTools): Toolset {
    const workspace = new Workspace(this.config, folders);
    return new Toolset(
      this.#host.roles.registry,
      { config: this.config, server, identity: serverIdentity([server]), workspace, known },
      tools,
      withheld,
    );
  }

  /** Everything given here is authority, so none of it may come from a model or a tool. */
  async session({
    door,
    agent,
    local,
    serverValues,
    approvers,
    id,
    coverage,
    project,
    ...given
  }: GuardSessionOptions): Promise<GuardSession> {
    const { config, ledger, policies } = this;
    const { subject = localUser(), tenant = DEFAULT_TENANT, expiresAt } = given;
    const claims = { ...given, subject, tenant, expiresAt: expiresAt && ledger.fromWallClock(expiresAt) };
    const tracker =
      this.#trackers.get(claims.tenant) ??
      new LineageTracker(ledger.tenant(claims.tenant).lineage, await ledger.secret("lineage"), () => ledger.now());
    this.#trackers.set(claims.tenant, tracker);
    const roots = local ? new Workspace(config, local).workFolders : [];
    return new GuardSession({
      door,
      agent,
      local: local && {
        work: new ProjectWork(local.isRemote ? [] : roots, this.#log),
        masksResults: local.masksResults,
        isRemote: local.isRemote === true,
      },
      secrets: new KnownSecrets(roots, local ? (local.environment ?? process.env) : {}, serverValues),
      approvers,
      config,
      policies,
      tracker,
      lineage: { id, coverage, project },
      authority: new Authority(this.#host, id, claims),
      store: ledger.tenant(claims.tenant),
      now: (): number => ledger.now(),
      webhook: this.#webhook,
      states: new RequestStates(ledger),
      log: this.#log,
    });
  }

  async close(): Promise<void> {
    await this.#forwarding?.stop();
    if (this.#ownsLedger) await this.ledger.close();
  }

  /** Whoever opens the ledger forwards its records. */
  async #forward(): Promise<void> {
    const collector = this.#ownsLedger && this.config.settings.audit?.forward;
    if (collector)
      this.#forwarding = (await import("../ledger/forward.ts")).startForwarding(this.ledger, collector, this.#log);
  }
}

/** The proxies of one project are one session, so that restarting a server resets no limit and loses no question. */
export function localProxySession(cwd: string, launch?: GuardedServer["launch"]): GuardSessionOptions {
  const project = checkoutAt(cwd).root;
  const command = launch && "argv" in launch ? launch.argv : undefined;
  return {
    door: "proxy",
    id: `project ${cwd}`,
    coverage: COVERAGE.proxy,
    project,
    daily: true,
    local: launch && { folder: project, cwd, command, isRemote: !command, masksResults: true },
  };
}
