import { redactionOf, redactSecrets } from "../knowledge/secrets.ts";
import type { Config } from "./config.ts";

export interface ShownSetting {
  readonly key: string;
  readonly value: unknown;
  /** A file, an environment variable, or `default`. */
  readonly from: string;
}

const PLAIN_KEYS = [
  "version",
  "projects",
  "mode",
  "preset",
  "contracts",
  "policies",
  "scope",
  "tools",
  "limits",
  "approvals",
  "ledger",
];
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

/** Every setting in force, with where it came from. */
export function settingsInForce(config: Config): ShownSetting[] {
  const layers = config.managed ? [config.managed.base, config.managed.own] : [config];
  const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
  const row = (key: string, value: (of: Config) => unknown, written: (of: Config) => unknown): ShownSetting => {
    const writers = layers.filter((layer) => written(layer) !== undefined);
    const exact = writers.find((layer) => same(value(layer), value(config)));
    const from =
      exact?.file ??
      (same(value(layers[0] ?? config), value(config))
        ? "default"
        : writers.map(({ file }) => file).join(" narrowed by "));
    return { key, value: value(config), from };
  };
  const ledger = row(
    "ledger",
    (of) => of.ledger,
    (of) => of.settings.ledger?.url,
  );
  const rows = [
    ...(["mode", "preset", "contracts"] as const).map((key) =>
      row(
        key,
        (of) => of[key],
        (of) => of.settings[key],
      ),
    ),
    ...layers.flatMap(({ policies, file = "" }) =>
      policies.map(({ name }) => ({ key: "policies", value: name, from: file })),
    ),
    ...LISTS.map((key) =>
      row(
        `scope.${key}`,
        (of) =>
          of.scope[key] ?? (key === "paths" ? "the working folder, the server's folders and the temporary folder" : []),
        (of) => of.settings.scope?.[key],
      ),
    ),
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
      from: layers[0]?.file ?? "",
    })),
    row(
      "approvals.expires_seconds",
      (of) => of.questionLifetimeMs / 1000,
      (of) => of.settings.approvals?.expires_seconds,
    ),
    same(config.ledger, { url: process.env.TOOLFENCE_LEDGER_URL })
      ? { ...ledger, from: "TOOLFENCE_LEDGER_URL" }
      : ledger,
    ...Object.keys(config.settings)
      .filter((key) => !PLAIN_KEYS.includes(key))
      .map((key) => {
        const table = (of: Config): unknown => Reflect.get(of.settings, key);
        return row(key, table, table);
      }),
  ];
  return rows.map((shown) => ({ ...shown, value: withoutSecrets(shown.value) }));
}
