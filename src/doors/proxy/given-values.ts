import type { Variable } from "../../knowledge/env-file.ts";
import { tokensInPath, withoutAuthScheme } from "../../knowledge/secret-values.ts";
import type { Backend } from "./backend.ts";

const FLAG = /^--?([\w-]+)(?:=(.*))?$/s;

/** An address as a whole has its password and its query searched. */
const inAddress = (word: string): Variable[] =>
  word.includes("://") ? [["URL", word], ...tokensInPath(word).map((token): Variable => ["TOKEN", token])] : [];

function inArguments(words: readonly string[]): Variable[] {
  return words.flatMap((word, index): Variable[] => {
    const [, name, value = words[index + 1]] = FLAG.exec(word) ?? [];
    return name && value ? [[name, value], ...inAddress(value)] : inAddress(word);
  });
}

/** The values that the proxy gives a server, by name. The server can repeat any of them in a result. */
export function valuesGivenTo(backend: Backend): Variable[] {
  if ("launch" in backend) {
    const { env = {}, args } = backend.launch;
    return [...Object.entries(env).map(([name, value = ""]): Variable => [name, value]), ...inArguments(args)];
  }
  const { url, headers = {} } = backend.remote;
  return [
    ...Object.entries(headers).map(([name, value]): Variable => [name, withoutAuthScheme(value)]),
    ...inAddress(url),
  ];
}
