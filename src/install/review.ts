import path from "node:path";
import { discover } from "../discover/discover.ts";
import { findHosts } from "../discover/hosts.ts";
import { realPath } from "../guard/paths/resolve.ts";
import { RULES } from "../scan/catalogue.ts";
import { runRules } from "../scan/engine.ts";
import type { Finding } from "../scan/report.ts";
import { isAtLeast } from "../scan/rule.ts";
import { type Server, serverSubject } from "../surface/surface.ts";
import { loadedFromProject, type SetupTarget } from "./host-files.ts";

export interface InitScan {
  readonly files: number;
  readonly unread: number;
  /** High and critical findings, each with an absolute `file`. */
  readonly grave: readonly Finding[];
}

/** Scans what the hosts load here. No config is read, so a cloned repository cannot silence a finding. */
export function review(site: SetupTarget): InitScan {
  const paths = loadedFromProject(site);
  const machine = findHosts(site.machine).some(({ targets }) => targets.length > 0) ? site.machine : undefined;
  if (paths.length === 0 && !machine) return { files: 0, unread: 0, grave: [] };
  const { root, surface } = discover({ paths, machine });
  const { findings, unread } = runRules(surface, RULES, { locked: true });
  return {
    files: surface.files.length,
    unread: surface.unread.length + unread.length,
    grave: findings
      .filter(({ severity }) => isAtLeast(severity, "high"))
      .map((finding) => ({ ...finding, file: path.resolve(root, finding.file) })),
  };
}

/** A token in the entry, or powers that its user gave it, say nothing against the server itself. */
const ABOUT_SETTINGS = ["TW301", "TW303", "TW402", "TW403", "TW406"];

/** A critical finding which says that this server of this file may be hostile. */
export const findingAgainst = (server: Server, file: string, { grave }: InitScan): Finding | undefined =>
  grave.find(
    (finding) =>
      finding.severity === "critical" &&
      !ABOUT_SETTINGS.includes(finding.ruleId) &&
      finding.subject === serverSubject(server) &&
      realPath(finding.file) === realPath(file),
  );
