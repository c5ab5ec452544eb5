import path from "node:path";

const LAUNCHERS =
  /^(npx|npm|pnpm|pnpx|yarn|bunx?|deno|node|tsx|uvx?|pipx|python[\d.]*|docker|podman|env|cmd|exec|dlx|run|tool|x|\/c)$/i;
const FLAGS_WITH_VALUE =
  /^(-e|-v|-w|--env|--env-file|--volume|--mount|--network|--name|--from|--with|--python|--directory|--project|--import|--require)$/;
const PLAIN_FILES = /^(index|main|server|cli|app|dist|build|src|lib|bin|out|\.{1,2})$/i;

/** A name for a server that was given none. It comes from the command, since a server could claim any. */
export function serverNameOf(argv: readonly string[]): string {
  const stem = (word: string): string => path.basename(word).replace(/\.(cmd|exe|[cm]?[jt]s|py)$/i, "");
  const program = argv.find(
    (word, index) =>
      !/^-|^\w+=[^=]/.test(word) &&
      !LAUNCHERS.test(word) &&
      !LAUNCHERS.test(stem(word)) &&
      !FLAGS_WITH_VALUE.test(argv[index - 1] ?? ""),
  );
  const steps = (program ?? argv[0] ?? "").split(/[\\/]/).map((step) => stem(step).replace(/(?<=..)[@:=].*$/, ""));
  const name = steps.findLast((step) => !PLAIN_FILES.test(step)) ?? "";
  const short = name.replace(/^(mcp[-_])?(server[-_])?|([-_]mcp)?([-_]server)?$/gi, "");
  const chosen = short === "mcp" ? (steps.at(-2) ?? short) : short;
  return chosen.replace(/[^\w.-]/g, "").slice(0, 64) || "server";
}

/** The same for a remote server: `mcp.example.com` is `example.com`. */
export const remoteNameOf = ({ hostname }: URL): string =>
  hostname.replace(/^(mcp|api|www)\.(?=.+\.)/, "").replace(/[^\w.-]/g, "") || "server";
