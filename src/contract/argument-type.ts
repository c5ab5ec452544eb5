export const TYPE_NAMES = [
  "string",
  "integer",
  "number",
  "port",
  "boolean",
  "enum",
  "scope_target",
  "hostname",
  "url",
  "email",
  "path",
  "ip_address",
  "cidr",
  "msf_options",
  "credential_file",
  "duration",
  "regex_match",
] as const;
export type TypeName = (typeof TYPE_NAMES)[number];

/** What an argument must be, on top of its schema. Every constraint that is set holds, whatever the type. */
export interface ArgumentType {
  readonly type?: TypeName | undefined;
  /** The only values that pass. `enum` needs it. */
  readonly allowed?: readonly (string | number | boolean)[] | undefined;
  /** Must match somewhere in the value. `regex_match` needs it. */
  readonly pattern?: string | undefined;
  /** Inclusive bounds on a number. */
  readonly min?: number | bigint | undefined;
  readonly max?: number | bigint | undefined;
  /** The schemes of a `url`: `http` and `https` unless set. */
  readonly schemes?: readonly string[] | undefined;
}
