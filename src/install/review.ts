import path from "node:path";
import { discover } from "../discover/discover.ts";
import { findHosts } from "../discover/hosts.ts";
import { RULES } from "../scan/catalogue.ts";
import { runRules } from "../scan/engine.ts";
import type { Finding } from "../scan/report.ts";
import { isAtLeast } from "../scan/rule.ts";
import { loadedFromProject, type SetupTarget } from "./host-files.ts";
import { ownLaunchers } from "./own-files.ts";

export interface InitScan {
  readonly files: number;
  readonly unread: number;
  /** High and critical findings, each with an absolute `file`. */
  readonly serious: readonly Finding[];
}

/** Scans what the hosts load here. No config is read, so a cloned repository cannot silence a finding. */
export function review(setup: SetupTarget): InitScan {
  const paths = loadedFromProject(setup);
  const machine = findHosts(setup.machine).some(({ targets }) => targets.length > 0) ? setup.machine : undefined;
  if (paths.length === 0 && !machine) return { files: 0, unread: 0, serious: [] };
  const { root, surface } = discover({ paths, machine });
  const { findings, unread } = runRules(surface, RULES, { locked: true, ownLaunchers: ownLaunchers() });
  return {
    files: surface.files.length,
    unread: surface.unread.length + unread.length,
    serious: findings
      .filter(({ severity }) => isAtLeast(severity, "high"))
      .map((finding) => ({ ...finding, file: path.resolve(root, finding.file) })),
  };
}
