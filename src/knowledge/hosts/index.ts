import { isProjectPath, type Machine, type PathTemplate, resolveTemplate } from "../paths.ts";
import { amazonQ } from "./amazon-q.ts";
import { amp } from "./amp.ts";
import { claudeCode } from "./claude-code.ts";
import { claudeDesktop } from "./claude-desktop.ts";
import { cline } from "./cline.ts";
import { codex } from "./codex.ts";
import { continueDev } from "./continue.ts";
import { copilotCli } from "./copilot-cli.ts";
import { cursor } from "./cursor.ts";
import { factory } from "./factory.ts";
import { geminiCli } from "./gemini-cli.ts";
import { goose } from "./goose.ts";
import type { AgentHost, HookedHost } from "./host.ts";
import { kiro } from "./kiro.ts";
import { lmStudio } from "./lmstudio.ts";
import { opencode } from "./opencode.ts";
import { openWorkBuddy } from "./openworkbuddy.ts";
import { roo } from "./roo.ts";
import { vscode } from "./vscode.ts";
import { windsurf } from "./windsurf.ts";
import { zed } from "./zed.ts";

/** An event goes to the first host that recognises it, so VS Code and Copilot CLI, whose signs are vague, come late. */
export const HOSTS: readonly AgentHost[] = [
  claudeCode,
  claudeDesktop,
  cursor,
  windsurf,
  cline,
  roo,
  codex,
  geminiCli,
  zed,
  continueDev,
  opencode,
  goose,
  factory,
  vscode,
  copilotCli,
  amp,
  kiro,
  amazonQ,
  lmStudio,
  openWorkBuddy,
];

export const HOOKED_HOSTS = HOSTS.filter((host): host is HookedHost => host.hook !== undefined);

export const configsOf = (host: AgentHost): PathTemplate[] => [...Object.keys(host.servers), ...(host.settings ?? [])];

/** The skills, instructions and plugins that a host loads. */
export const contentOf = ({
  skills = [],
  agents = [],
  commands = [],
  rules = [],
  extensions = [],
}: AgentHost): PathTemplate[] => [...skills, ...agents, ...commands, ...rules, ...extensions];

export const loadedBy = (host: AgentHost): PathTemplate[] => [...configsOf(host), ...contentOf(host)];

/** The user-level and system paths that `pick` takes from each host, on this machine. Any `*` stays. */
export const hostPaths = (machine: Machine, pick: (host: AgentHost) => readonly PathTemplate[] | undefined): string[] =>
  HOSTS.flatMap((host) =>
    (pick(host) ?? []).flatMap((template) => resolveTemplate(template, machine, host.movedBy) ?? []),
  );

/** What any agent may read outside its project: the skills, plugins and scratch files of the hosts. */
export const readableOf = (host: AgentHost): PathTemplate[] =>
  [...contentOf(host), ...(host.outputs ?? []), ...(host.plans ?? [])].filter(
    (template) => !isProjectPath(template) && !host.folders?.includes(template),
  );
