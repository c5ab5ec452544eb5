import { redactionOf, redactSecrets } from "../knowledge/secrets.ts";
import type { Config } from "./config.ts";

export interface ShownSetting {
  readonly key: string;
  readonly value: unknown;
  /** A file, an environment variable, or `default`. */
  readonly from: string;
}

/** The tables that are shown whole, as they were written. */
const TABLES = ["facts", "scan", "gateway", "audit"] as const;
const DEFAULT_PATHS = "the working folder, the server's folders and the temporary folder";
const CHOICES = ["mode", "preset", "contracts"] as const;
const LISTS = ["paths", "extra_paths", "read", "hosts", "fetch", "emails", "names"] as const;

/** The password, after a name that may hold an `@` itself; or a token that stands alone before a web host. */
const URL_CREDENTIAL = /(?<=:\/\/[^/:]*:).*@|(?<=https?:\/\/)[^/:]*@/i;

/** Headers, environments, a webhook and a URL's password and query hold credentials of any shape. */
const withoutSecrets = (value: unknown): unknown =>
  JSON.parse(
    JSON.stringify(value, (key, item: unknown) => {
      if (/^(headers|env|webhook)$/.test(key) && typeof item === "object")
        return Object.fromEntries(Object.keys(item ?? {}).map((name) => [name, redactionOf("secret")]));
      if (typeof item !== "string") return item;
      return redactSecrets(item.replace(URL_CREDENTIAL, "***@").replace(/^(\w+:\/\/[^?]*\?).+/s, "$1***"));
    }),
  );

export const holdsSecrets = ({ settings }: Config): boolean =>
  JSON.stringify(withoutSecrets(settings)) !== JSON.stringify(settings);

/** A setting's value in one config, and whether its file sets it. */
type Reader = (config: Config) => { readonly value: unknown; readonly written: unknown };

/** Every setting in force, with where it came from. */
export function settingsInForce(config: Config): ShownSetting[] {
  const first = config.managed?.base ?? config;
  const layers = config.managed ? [first, config.managed.own] : [first];

  function row(key: string, read: Reader): ShownSetting {
    const { value } = read(config);
    const isInForce = (layer: Config): boolean => JSON.stringify(read(layer).value) === JSON.stringify(value);
    const writers = layers.filter((layer) => read(layer).written !== undefined);
    const mixed = isInForce(first) ? "default" : writers.map(({ file }) => file).join(" narrowed by ");
    return { key, value, from: writers.find(isInForce)?.file ?? mixed };
  }
  const scopeRow = (key: (typeof LISTS)[number]): ShownSetting =>
    row(`scope.${key}`, ({ scope, settings }) => ({
      value: scope[key] ?? (key === "paths" ? DEFAULT_PATHS : []),
      written: settings.scope?.[key],
    }));
  const ledger = row("ledger", ({ ledger, settings }) => ({ value: ledger, written: settings.ledger?.url }));
  const isFromVariable = config.ledger.url !== undefined && config.ledger.url === process.env.TOOLFENCE_LEDGER_URL;
  const approvals = Object.entries(withoutSecrets(config.approvals) as object);

  const rows = [
    ...CHOICES.map((key) => row(key, (layer) => ({ value: layer[key], written: layer.settings[key] }))),
    ...layers.flatMap(({ policies, file = "" }) =>
      policies.map(({ name }) => ({ key: "policies", value: name, from: file })),
    ),
    ...LISTS.map(scopeRow),
    ...layers.flatMap(({ tools, file = "" }, index) => {
      const from = index === 0 ? file : `${file}, only where it tightens`;
      return Object.entries(tools).map(([name, value]) => ({ key: `tools.${JSON.stringify(name)}`, value, from }));
    }),
    ...layers.flatMap(({ limits, file = "" }) => limits.map((value) => ({ key: "limits", value, from: file }))),
    ...approvals.map(([key, value]) => ({ key: `approvals.${key}`, value, from: first.file ?? "" })),
    row("approvals.expires_seconds", ({ questionLifetimeMs, settings }) => ({
      value: questionLifetimeMs / 1000,
      written: settings.approvals?.expires_seconds,
    })),
    isFromVariable ? { ...ledger, from: "TOOLFENCE_LEDGER_URL" } : ledger,
    ...TABLES.map((key) => row(key, ({ settings }) => ({ value: settings[key], written: settings[key] }))),
  ];
  return rows.filter(({ value }) => value !== undefined).map((one) => ({ ...one, value: withoutSecrets(one.value) }));
}
