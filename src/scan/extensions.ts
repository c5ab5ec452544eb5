// A scan may cover many extensions. Each is graded on its own, so that their number is no fault.
import { posix } from "node:path";
import { redactSecrets } from "../knowledge/secrets.ts";
import type { Surface, Unread } from "../surface/surface.ts";
import type { ExtensionGrade, Finding, Grade } from "./report.ts";
import type { Severity } from "./rule.ts";

const PENALTIES: Readonly<Record<Severity, number>> = { critical: 40, high: 15, medium: 5, low: 1.5, info: 0 };
const GRADES: readonly (readonly [Grade, number])[] = [
  ["A", 90],
  ["B", 80],
  ["C", 65],
  ["D", 45],
];

export function countsOf(findings: readonly Finding[]): Record<Severity, number> {
  const counts = { critical: 0, high: 0, medium: 0, low: 0, info: 0 };
  for (const { severity } of findings) counts[severity]++;
  return counts;
}

/** A rule counts once, at its gravest. What could not be read may hold anything, so it costs as a high finding does. */
export function scoreOf(findings: readonly Finding[], unread: number): Pick<ExtensionGrade, "score" | "grade"> {
  const penalties = new Map([["unread", unread > 0 ? PENALTIES.high : 0]]);
  for (const { ruleId, severity } of findings)
    penalties.set(ruleId, Math.max(penalties.get(ruleId) ?? 0, PENALTIES[severity]));
  const score = Math.max(0, 100 - [...penalties.values()].reduce((sum, penalty) => sum + penalty));
  return { score, grade: GRADES.find(([, floor]) => score >= floor)?.[0] ?? "F" };
}

interface Extension extends Pick<ExtensionGrade, "name" | "path"> {
  readonly findings: Finding[];
  unread: number;
}

/**
 * Each extension with its grade, worst first. A file belongs to the plugin or else the skill that holds it. Outside
 * those, each server and each file is an extension.
 */
export function gradeExtensions(
  surface: Surface,
  findings: readonly Finding[],
  unread: readonly Unread[],
): ExtensionGrade[] {
  const extensions = new Map<string, Extension>();
  const named = (name: string, path: string): Extension => {
    const key = redactSecrets(`${name}\n${path}`);
    const extension = extensions.get(key) ?? {
      name: redactSecrets(name),
      path: redactSecrets(path),
      findings: [],
      unread: 0,
    };
    extensions.set(key, extension);
    return extension;
  };
  const byFolder = new Map<string, Extension>();
  const holderOf = (path: string): Extension | undefined =>
    path === "." || path === "/" ? undefined : (byFolder.get(posix.dirname(path)) ?? holderOf(posix.dirname(path)));
  const ownerOf = (file: string, subject = ""): Extension => {
    const [, kind, name] = /^(server|plugin|tool(?=:.*\/)):([^/]+)/.exec(subject) ?? [];
    // A marketplace's entry is about the plugin that it lists, wherever the marketplace stands.
    const holder = kind === "plugin" && file.endsWith("marketplace.json") ? undefined : holderOf(file);
    return holder ?? named(name ? `${kind === "plugin" ? kind : "server"}:${name}` : file, file);
  };

  for (const { name, node } of surface.plugins.filter(({ kind }) => kind === "manifest")) {
    const folder =
      posix.dirname(node.span.source.path).replace(/(?:^|\/)(?:\.[\w-]+-plugin|\.github\/plugin)$/, "") || ".";
    if (!byFolder.has(folder)) byFolder.set(folder, named(`plugin:${name.value}`, folder));
  }
  for (const { kind, name, source } of surface.skills) {
    const folder = posix.dirname(source.path);
    if (kind !== "skill") ownerOf(source.path);
    else if (!holderOf(source.path)) byFolder.set(folder, named(`skill:${name}`, folder));
  }
  for (const { name } of surface.servers) ownerOf(name.span.source.path, `server:${name.value}`);
  for (const finding of findings) ownerOf(finding.file, finding.subject).findings.push(finding);
  for (const { file } of unread) ownerOf(file).unread++;

  return Array.from(extensions.values(), ({ name, path, findings: own, unread: count }) => ({
    name,
    path,
    ...scoreOf(own, count),
    counts: countsOf(own),
    unread: count,
  })).sort((a, b) => a.score - b.score);
}
