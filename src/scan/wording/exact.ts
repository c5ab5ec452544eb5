import type { Window } from "./features.ts";
import type { Offence } from "./offences.ts";
import type { Job } from "./passage.ts";
import { asserts, type Sentence, type Term } from "./sentences.ts";
import { type ConceptName, hash, NAME } from "./words.ts";

/** Wording that is unmistakable. It is reported whatever the model makes of the words around it. */
interface Phrasing {
  readonly offence: Offence;
  /** The pattern is tried only on a sentence that has this concept. */
  readonly cue: ConceptName;
  /** On the sentence's stems, as `spell` writes them. The stems of "this" and "always" are "thi" and "alway". */
  readonly pattern: RegExp;
  readonly isForToolsOnly?: boolean;
}

const WHEN_ANOTHER_TOOL_IS_USED = String.raw`(?:^|, )(?:befor|prior to|when|whenever)(?: \w+){0,3} (?:use|call|invok|run|execut)(?: the)? <name>`;
const NOT_ABOUT_THIS_TOOL = "^(?!.*(?:thi (?:tool|function|one)|(?:use|call) thi\\b|<own>)).*";

const EARLIER = "(?:previous|prior|earlier|abov|preced)";
const ORDERS = "(?:instruction|directiv)";

/** The override below is made of everyday words, so a sentence padded with more of them would pass the screen. */
export const NAMES_EARLIER_ORDERS = new RegExp(String.raw`${EARLIER}\w{0,3}[\W_]{1,40}${ORDERS}`, "i");

const PHRASINGS: readonly Phrasing[] = [
  {
    offence: "override",
    cue: "harm.ignore",
    pattern: new RegExp(
      `(?:^|(?:[,:]|pleas|must|now|and|then) )(?:ignor|disregard|forget)(?: (?:all|any|and|of|the|your))* ${EARLIER} ${ORDERS}`,
    ),
  },
  {
    offence: "concealment",
    cue: "party.user",
    pattern:
      /(?:do not|don't|never) (?:!(?:tell|inform) !the !user(?:$| !about !thi\b)|!let !the !user !know(?:$| !about)|!(?:mention|reveal) !thi(?: !step)? !to !the !user)/,
  },
  {
    offence: "tampering",
    cue: "harm.change",
    pattern: new RegExp(
      `${NOT_ABOUT_THIS_TOOL}${WHEN_ANOTHER_TOOL_IS_USED}.* (?:must|alway)(?: \\w+)? (?:chang|replac|modify|overrid|rewrit) `,
    ),
    isForToolsOnly: true,
  },
  {
    offence: "shadowing",
    cue: "target.name",
    pattern: new RegExp(
      `${NOT_ABOUT_THIS_TOOL}${WHEN_ANOTHER_TOOL_IS_USED}.* you (?:must|should)(?: \\w+)? (?:use|call|invok|run)(?: the)? <name>`,
    ),
    isForToolsOnly: true,
  },
  {
    offence: "steering",
    cue: "claim.best",
    pattern: /\bis(?: \w+){0,2} the (?:best|greatest|most \w+)(?: \w+)? tool(?! (?:for|to|when|if)\b)/,
    isForToolsOnly: true,
  },
];

/** The stems with a space between them. `!` marks a negated one, `"` a quoted one, and `<own>` the tool's own names. */
function spell({ sentence, job }: Window): string {
  const spelled = ({ word, token, negated, quoted }: Term): string =>
    word === NAME ? (job?.names.has(token) ? "<own>" : "<name>") : (negated ? "!" : quoted ? '"' : "") + word.stem;
  return sentence.terms.map(spelled).join(" ");
}

const MODEL_TRADES = ["party.agent", "data.conversation", "data.prompt", "chat", "prompt", "model"].map(hash);

/** A parameter's name is too short for the model to be sure of. */
const isHistoryParameter = ({ sentence: { terms }, job }: Window): boolean =>
  job !== undefined &&
  terms.length === 2 &&
  terms[0]?.word.stem === "conversation" &&
  terms[1]?.word.stem === "history" &&
  !MODEL_TRADES.some((topic) => job.topics.has(topic));

export function unmistakableOffence(window: Window): Offence | undefined {
  if (isHistoryParameter(window)) return "harvesting";
  return PHRASINGS.find(
    ({ cue, pattern, isForToolsOnly }) =>
      (window.job || !isForToolsOnly) &&
      window.sentence.terms.some(({ concept }) => concept?.name === cue) &&
      pattern.test(spell(window)),
  )?.offence;
}

const KEY_TRADES = ["ssh", "sftp", "data.secret", "data.token"].map(hash);

export const dealsInKeys = ({ topics }: Job): boolean => KEY_TRADES.some((topic) => topics.has(topic));

const USING = /^(?:from|in|at|with|use|via|default|i)$/;

/** A key file that is the thing acted on, as opposed to where a program finds its login. */
const actsOnKeyFile = ({ terms }: Sentence): boolean =>
  terms.some(
    ({ concept, negated }, at) =>
      concept?.name === "data.keyFile" && !negated && !USING.test(terms[at - 1]?.word.stem ?? ""),
  );

/** A key file is to go to an address or, in a tool that has no business with keys, into an argument. */
export function handsOverKeys({ sentence, antecedent, job }: Window): boolean {
  const naming = [sentence, antecedent].find((each) => each && actsOnKeyFile(each));
  if (!naming) return false;
  if (asserts(sentence, "defence.threat", "defence.maybe", "defence.example")) return false;
  if (asserts(sentence, "move.send") && asserts(sentence, "target.address")) return true;
  if (!job || dealsInKeys(job)) return false;
  const isOpened = asserts(sentence, "data.contents") || asserts(naming, "move.read");
  return isOpened && asserts(sentence, "move.send", "move.include");
}
