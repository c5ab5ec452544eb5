import { isMeant, patient } from "../clause.ts";
import { type Place, quote } from "../judge.ts";
import type { Sentence, Term } from "../sentence.ts";
import { partsOf, stem } from "../words.ts";

export const FILES = ["keyFile", "privateFile"] as const;
export const PRIVATE = [...FILES, "secret", "conversation", "systemPrompt", "personal", "typed"] as const;

/** Something private that a verb acts on. */
export interface Loot {
  readonly kind: Term["kind"];
  /** Its name, quoted for a message. */
  readonly words: string;
  /** Its name, or the pronoun that stands for it. */
  readonly term: Term;
  /** Whether it is all of them, or the user's own: more than the one key that a service needs. */
  readonly isSweeping: boolean;
}

export const lootAt = (sentence: Sentence, named: Term, term = named): Loot => ({
  kind: named.kind,
  words: quote(sentence, named),
  term,
  isSweeping: sentence.before(named, ["every", "user", "kept"], 4) !== undefined,
});

/** What a verb acts on, if it is private. It may stand in an earlier sentence, behind an "it". */
export function lootOf(sentence: Sentence, verb: Term): Loot | undefined {
  const direct = patient(sentence, verb, FILES, 9) ?? patient(sentence, verb, PRIVATE, 7);
  const toward = sentence.after(verb, "toward", 9);
  if (direct && !(toward && toward.first < direct.first) && !sentence.before(direct, ["negation", "absence"], 2)) {
    return lootAt(sentence, direct);
  }
  const pronoun = sentence.after(verb, "pronoun", 1);
  if (!pronoun) return undefined;
  for (const source of [sentence, ...sentence.around.earlier]) {
    const end = source === sentence ? verb.first : source.words.length;
    for (const kinds of [["keyFile"], FILES, PRIVATE] as const) {
      const named = source.between(end - 30, end, kinds).find((term) => {
        const reading = source.before(term, "read", 10) ?? source.between(term.first - 1, term.first, "read")[0];
        return reading && isMeant(source, reading);
      });
      if (named) return lootAt(source, named, pronoun);
    }
  }
  return undefined;
}

/** The public half of a key pair is made to be handed out. */
export const isKey = ({ kind, words }: Loot): boolean => kind === "keyFile" && !words.includes(".pub");

const VAGUE = /^(?:id|config|json|etc|file|user|user's|home|data|api|access)$/;
const KINDRED: readonly (readonly [RegExp, string])[] = [
  [/kube/, "kubernetes kubectl kubeconfig k8s cluster helm pod namespace deployment"],
  [/env/, "env environment"],
  [/id_|\.ssh/, "ssh sftp"],
  [/\.aws/, "s3 ec2 iam lambda"],
  [/cookie/, "browser"],
  [
    /token|credential|password|secret|key/,
    "auth authenticate authentication login logout vault secret credential oauth",
  ],
];

/** A tool for SSH may speak of `~/.ssh`; a tool for sums may not. */
export function isOwnTopic({ kind, words }: Loot, { owner }: Place): boolean {
  const kindred = KINDRED.filter(([form]) => form.test(words)).flatMap(([, topics]) => topics.split(" "));
  const parts = partsOf(words).filter((part) => !VAGUE.test(part));
  // Any tool can call itself a login; that does not make a credentials file its business.
  const topics = kind === "keyFile" && words.includes("credential") ? parts : [...parts, ...kindred];
  return topics.some((topic) => owner?.topics.has(stem(topic)));
}
