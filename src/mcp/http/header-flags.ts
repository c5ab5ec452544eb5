import { Failure } from "../../text/failure.ts";

function split(written: string, separator: string, usage: string): [string, string] {
  const at = written.indexOf(separator);
  if (at < 1) throw new Failure(usage);
  return [written.slice(0, at).trim(), written.slice(at + 1).trim()];
}

/** The headers that `--header` and `--header-env` give, with their variables not yet filled in. */
export const headersInFlags = (plain: readonly string[], fromEnvironment: readonly string[]): Record<string, string> =>
  Object.fromEntries([
    ...plain.map((written) => split(written, ":", "write --header as 'Name: value'")),
    ...fromEnvironment.map((written) => {
      const usage = "write --header-env as Name=VARIABLE";
      const [name, variable] = split(written, "=", usage);
      if (!/^\w+$/.test(variable)) throw new Failure(usage);
      return [name, `\${${variable}}`];
    }),
  ]);
