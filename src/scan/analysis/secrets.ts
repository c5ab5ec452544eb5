import { isNamedAsCredential, isSecretValue } from "../../knowledge/secret-values.ts";
import { findRedactable, findSecrets, merged, type Secret } from "../../knowledge/secrets.ts";
import type { Source, Span } from "../../surface/source.ts";
import type { ScannedFile, Surface } from "../../surface/surface.ts";
import { locate, type Text } from "../../surface/text.ts";
import { child, itemsOf, type Node, textOf, visit } from "../../surface/tree.ts";
import { remembered } from "../../text/lookup.ts";

const shapedIn = remembered(({ content }: Source) => findSecrets(content));

/** In a config a value is also a secret because of its name, and a token may be spelled with escapes. */
function secretsInTree(root: Node, isSecret: (name: string, value: string) => boolean): Secret[] {
  const secrets: Secret[] = [];
  const add = (format: string, { start, end }: Span): void => void secrets.push({ format, start, end });
  const judge = (name: Text | undefined, value: Text | undefined): void => {
    if (name && value && isSecret(name.value, value.value)) add("secret", value.span);
  };
  visit(root, (node, _, key) => {
    judge(key, textOf(node));
    judge(textOf(child(node, "name")), textOf(child(node, "value")));
    for (const [index, item] of itemsOf(node).entries()) {
      if (item.kind === "string" && item.value.startsWith("--")) judge(item, textOf(itemsOf(node)[index + 1]));
    }
    if (node.kind !== "string") return;
    const name = /^-*[\w-]+(?==)/.exec(node.value)?.[0];
    if (name && isSecret(name, node.value.slice(name.length + 1)))
      add("secret", locate(node, name.length + 1, node.value.length));
    for (const { format, start, end } of findRedactable(node.value)) add(format, locate(node, start, end));
  });
  return secrets;
}

/** The credentials in a file, in order. */
export const secretsIn = ({ source, root, kind }: ScannedFile): readonly Secret[] =>
  merged([...shapedIn(source), ...(root && kind === "config" ? secretsInTree(root, isSecretValue) : [])]);

/** Gives the stretches of a source that no report may show. */
export type Redactions = (source: Source) => readonly Secret[];

/** Too doubtful for a finding. Several words under such a name are more likely prose or a command, which must show. */
const mayBeSecret = (name: string, value: string): boolean =>
  isSecretValue(name, value) || (isNamedAsCredential(name, value) && !/\s/.test(value));

export function redactionsIn(files: Surface["files"]): Redactions {
  const roots = new Map(files.map(({ source, root }) => [source, root]));
  return remembered((source: Source) => {
    const root = roots.get(source);
    return merged([
      ...findRedactable(source.content, shapedIn(source)),
      ...(root ? secretsInTree(root, mayBeSecret) : []),
    ]);
  });
}

/** The password of a service on this machine, or of an example, opens nothing for someone elsewhere. */
export const isLocalPassword = ({ content }: Source, { format, end }: Secret): boolean =>
  format === "password in a URL" &&
  /^@(?:localhost|example\.(?:com|org)|127\.0\.0\.1|\[::1\])(?![\w.-])/.test(content.slice(end, end + 14));
