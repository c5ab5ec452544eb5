import type { Rule, RuleInfo } from "./rule.ts";
import leakPath from "./rules/tf201-leak-path.ts";
import settingRunsCode from "./rules/tf202-setting-runs-code.ts";
import redirectedEndpoint from "./rules/tf203-redirected-endpoint.ts";
import argumentReachesShell from "./rules/tf204-argument-reaches-shell.ts";
import credentialsSent from "./rules/tf205-credentials-sent.ts";
import destructiveCommand from "./rules/tf206-destructive-command.ts";
import anonymousUpload from "./rules/tf207-anonymous-upload.ts";
import hostTampering from "./rules/tf208-host-tampering.ts";
import unboundedManifest from "./rules/tf601-unbounded-manifest.ts";
import unpinnedPackage from "./rules/tw201-unpinned-package.ts";
import outsideRegistry from "./rules/tw202-outside-registry.ts";
import downloadAndRun from "./rules/tw203-download-and-run.ts";
import nearMissPackage from "./rules/tw204-near-miss-package.ts";
import cleartextServer from "./rules/tw205-cleartext-server.ts";
import movingPluginSource from "./rules/tw206-moving-plugin-source.ts";
import credentialInConfig from "./rules/tw301-credential-in-config.ts";
import credentialInFile from "./rules/tw302-credential-in-file.ts";
import credentialStore from "./rules/tw303-credential-store.ts";
import wholeEnvironment from "./rules/tw304-whole-environment.ts";
import shellInjection from "./rules/tw401-shell-injection.ts";
import bypassFlag from "./rules/tw402-bypass-flag.ts";
import blanketApproval from "./rules/tw403-blanket-approval.ts";
import catchAllHook from "./rules/tw404-catch-all-hook.ts";
import persistence from "./rules/tw405-persistence.ts";
import wholeDisk from "./rules/tw406-whole-disk.ts";
import dynamicCode from "./rules/tw407-dynamic-code.ts";
import dropEndpoint from "./rules/tw501-drop-endpoint.ts";
import literalAddress from "./rules/tw502-literal-address.ts";
import encodedPayload from "./rules/tw503-encoded-payload.ts";
import fetchAndEvaluate from "./rules/tw504-fetch-and-evaluate.ts";
import covertChannel from "./rules/tw505-covert-channel.ts";
import missingProvenance from "./rules/tw601-missing-provenance.ts";
import lockDrift from "./rules/tw602-lock-drift.ts";
import toolNameClash from "./rules/tw603-tool-name-clash.ts";
import builtInName from "./rules/tw604-built-in-name.ts";
import undeclaredShell from "./rules/tw605-undeclared-shell.ts";
import noLock from "./rules/tw606-no-lock.ts";
import { WORDING_RULES } from "./rules/wording.ts";

/** The rules that `scan` runs. */
export const RULES: readonly Rule[] = [
  ...WORDING_RULES,
  unpinnedPackage,
  outsideRegistry,
  downloadAndRun,
  nearMissPackage,
  cleartextServer,
  movingPluginSource,
  credentialInConfig,
  credentialInFile,
  credentialStore,
  wholeEnvironment,
  shellInjection,
  bypassFlag,
  blanketApproval,
  catchAllHook,
  persistence,
  wholeDisk,
  dynamicCode,
  dropEndpoint,
  literalAddress,
  encodedPayload,
  fetchAndEvaluate,
  covertChannel,
  missingProvenance,
  toolNameClash,
  builtInName,
  undeclaredShell,
  noLock,
  leakPath,
  settingRunsCode,
  redirectedEndpoint,
  argumentReachesShell,
  credentialsSent,
  destructiveCommand,
  anonymousUpload,
  hostTampering,
  unboundedManifest,
];

const rank = ({ id }: RuleInfo): number => Number(id.slice(2)) + (id.startsWith("TF") ? 1000 : 0);

/** Every rule, with the one that only `verify` reports. */
export const CATALOGUE: readonly RuleInfo[] = [...RULES, lockDrift].sort((a, b) => rank(a) - rank(b));
