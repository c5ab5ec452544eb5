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
const LISTS = ["paths", "extra_paths", "read", "hosts", "fetch", "emails", "names"] as const;

/** Headers, environments, a webhook and a URL's password and query hold credentials of any shape. */
const withoutSecrets = (value: unknown): unknown =>
  JSON.parse(
    JSON.stringify(value, (key, item: unknown) => {
      if (/^(headers|env|webhook)$/.test(key) && typeof item === "object")
        return Object.fromEntries(Object.keys(item ?? {}).map((name) => [name, redactionOf("secret")]));
      if (typeof item !== "string") return item;
      return redactSecrets(item.replace(/(:\/\/[^/:@]*:).*@/, "$1***@").replace(/^(\w+:\/\/[^?]*\?).+/s, "$1***"));
    }),
  );

type Reader = (config: Config) => unknown;

/** Every setting in force, with where it came from. */
export function settingsInForce(config: Config): ShownSetting[] {
  const first = config.managed?.base ?? config;
  const layers = config.managed ? [first, config.managed.own] : [first];

  function row(key: string, value: Reader, written: Reader = value): ShownSetting {
    const isInForce = (layer: Config): boolean => JSON.stringify(value(layer)) === JSON.stringify(value(config));
    const writers = layers.filter((layer) => written(layer) !== undefined);
    const mixed = isInForce(first) ? "default" : writers.map(({ file }) => file).join(" narrowed by ");
    return { key, value: value(config), from: writers.find(isInForce)?.file ?? mixed };
  }
  const single = (key: "mode" | "preset" | "contracts"): ShownSetting =>
    row(
      key,
      (of) => of[key],
      (of) => of.settings[key],
    );
  const list = (key: (typeof LISTS)[number]): ShownSetting =>
    row(
      `scope.${key}`,
      (of) => of.scope[key] ?? (key === "paths" ? DEFAULT_PATHS : []),
      (of) => of.settings.scope?.[key],
    );
  const ledger = row(
    "ledger",
    (of) => of.ledger,
    (of) => of.settings.ledger?.url,
  );
  const isFromVariable = config.ledger.url !== undefined && config.ledger.url === process.env.TOOLFENCE_LEDGER_URL;

  const rows = [
    ...(["mode", "preset", "contracts"] as const).map(single),
    ...layers.flatMap(({ policies, file = "" }) =>
      policies.map(({ name }) => ({ key: "policies", value: name, from: file })),
    ),
    ...LISTS.map(list),
    ...layers.flatMap(({ tools, file = "" }, index) =>
      Object.entries(tools).map(([pattern, value]) => ({
        key: `tools.${JSON.stringify(pattern)}`,
        value,
        from: index === 0 ? file : `${file}, only where it tightens`,
      })),
    ),
    ...layers.flatMap(({ limits, file = "" }) => limits.map((value) => ({ key: "limits", value, from: file }))),
    ...Object.entries(withoutSecrets(config.approvals) as object).map(([key, value]) => ({
      key: `approvals.${key}`,
      value,
      from: first.file ?? "",
    })),
    row(
      "approvals.expires_seconds",
      (of) => of.questionLifetimeMs / 1000,
      (of) => of.settings.approvals?.expires_seconds,
    ),
    isFromVariable ? { ...ledger, from: "TOOLFENCE_LEDGER_URL" } : ledger,
    ...TABLES.filter((key) => config.settings[key]).map((key) => row(key, (of) => of.settings[key])),
  ];
  return rows.map((shown) => ({ ...shown, value: withoutSecrets(shown.value) }));
}
