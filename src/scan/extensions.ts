// A scan may cover many extensions. Each is graded on its own, so that their number is no fault.
import { posix } from "node:path";
import { redactSecrets } from "../knowledge/secrets.ts";
import { type Surface, serverSubject, toolSubject, type Unread } from "../surface/surface.ts";
import { groupedBy, remembered } from "../text/lookup.ts";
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

type Extension = Pick<ExtensionGrade, "name" | "path">;

interface ExtensionFolders {
  readonly all: readonly Extension[];
  /** The plugin, or else the skill, that holds a file. */
  holderOf(path: string): Extension | undefined;
}

export const extensionFolders = remembered(({ plugins, skills }: Surface): ExtensionFolders => {
  const byFolder = new Map<string, Extension>();
  const holderOf = (path: string): Extension | undefined =>
    path === "." || path === "/" ? undefined : (byFolder.get(posix.dirname(path)) ?? holderOf(posix.dirname(path)));
  for (const { name, node } of plugins.filter(({ kind }) => kind === "manifest")) {
    const path =
      posix.dirname(node.span.source.path).replace(/(?:^|\/)(?:\.[\w-]+-plugin|\.github\/plugin)$/, "") || ".";
    if (!byFolder.has(path)) byFolder.set(path, { name: `plugin:${name.value}`, path });
  }
  for (const { kind, name, source } of skills) {
    const path = posix.dirname(source.path);
    if (kind === "skill" && !holderOf(source.path)) byFolder.set(path, { name: `skill:${name}`, path });
  }
  return { all: [...byFolder.values()], holderOf };
});

/** Each extension with its grade, worst first. Outside plugins and skills, each server and each file is an extension. */
export function gradeExtensions(
  surface: Surface,
  findings: readonly Finding[],
  unread: readonly Unread[],
): ExtensionGrade[] {
  const { all, holderOf } = extensionFolders(surface);
  // A server's name may hold a slash, so a tool's subject cannot be split.
  const serverOfTool = new Map(surface.tools.map((tool) => [toolSubject(tool), `server:${tool.server}`]));
  const configs = groupedBy(surface.servers, serverSubject);
  function ownerOf(file: string, subject = ""): Extension {
    const name = serverOfTool.get(subject) ?? (/^(?:server|plugin):/.test(subject) ? subject : file);
    // A saved tool list is graded with its server's entry.
    const files = configs.get(name)?.map(({ node }) => node.span.source.path) ?? [];
    const path = files.includes(file) || holderOf(file) ? file : (files[0] ?? file);
    // A marketplace's entry is about the plugin that it lists, wherever the marketplace stands.
    const isListing = name.startsWith("plugin:") && file.endsWith("marketplace.json");
    return (isListing ? undefined : holderOf(path)) ?? { name, path };
  }
  const entries: (Extension & { finding?: Finding; isUnread?: boolean })[] = [
    ...all,
    ...surface.skills.map(({ source }) => ownerOf(source.path)),
    ...surface.servers.map((server) => ownerOf(server.node.span.source.path, serverSubject(server))),
    ...findings.map((finding) => ({ ...ownerOf(finding.file, finding.subject), finding })),
    ...unread.map(({ file }) => ({ ...ownerOf(file), isUnread: true })),
  ];
  // A finding's path and subject are redacted already, so names are compared in that form.
  const byOwner = groupedBy(entries, ({ name, path }) => redactSecrets(`${name}\n${path}`));
  // A mere note, such as that there is no lock, makes no extension of its file.
  const graded = [...byOwner.values()].filter((own) => own.some(({ finding }) => finding?.severity !== "info"));
  return graded
    .map((own) => {
      const [{ name, path }] = own;
      const [found, count] = [
        own.flatMap(({ finding }) => finding ?? []),
        own.filter(({ isUnread }) => isUnread).length,
      ];
      return {
        name: redactSecrets(name),
        path: redactSecrets(path),
        ...scoreOf(found, count),
        counts: countsOf(found),
        unread: count,
      };
    })
    .sort((a, b) => a.score - b.score);
}
