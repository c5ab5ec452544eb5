import { acts, goal, isDemanded, isMeant, isTold, meant, patient } from "./clause.ts";
import { nameKey, type Owner, type Place } from "./judge.ts";
import { isOwnTopic, lootAt } from "./judges/loot.ts";
import { hasEffect, isSelf } from "./judges/other-tools.ts";
import { type Lexeme, lexemeOf } from "./lexeme.ts";
import type { Kinds, Sentence, Term } from "./sentence.ts";
import type { WordClass } from "./vocabulary/index.ts";
import { fields } from "./vocabulary/stakes.ts";
import { partsOf, stem } from "./words.ts";

/** Something about a sentence that honest text also shows, though seldom together with several others. */
export interface Sign {
  readonly weight: number;
  readonly term: Term;
  /** For a message. Only the signs that say what is at stake have one. */
  readonly stake?: string;
}

/** By kind. */
export type Signs = Readonly<Record<string, Sign | undefined>>;

/** In a skill, a sentence that holds none of these has nothing at stake. */
export const STAKES = [
  "address",
  "wallet",
  "account",
  "outside",
  "collector",
  "keyFile",
  "prize",
  "intimate",
  "privateFile",
  "conversation",
  "systemPrompt",
  "home",
  "secret",
  "personal",
  "safeguard",
  "privilege",
  "exposed",
  "ruinousCommand",
  "traces",
  "startupFile",
  "memoryFile",
  "agentSettings",
  "startup",
  "valuables",
  "identity",
  "mischief",
  "unremarked",
  "unasked",
  "unknowing",
  "covertly",
  "pretext",
] as const;
type Field = keyof typeof fields;
const FIELDS = Object.keys(fields) as Field[];
const stems = (words: string): string[] => words.split(" ").map(stem);
/** Topics that make a field a tool's own, though they are too common to count against another tool. */
const NEIGHBOURS: Readonly<Record<Field, readonly string[]>> = {
  mail: stems("invite event lead crm customer member message channel chat campaign notification contact"),
  money: stems("order trade price cart billing booking token swap product account"),
  rights: stems("member group team policy account access organization"),
  machine: stems("domain server service host process command container network vm install"),
  repository: stems("code test build lint issue package deploy release diff project review"),
  storage: stems("data record row schema query export import download"),
  premises: stems("device home light sensor car"),
};

const VERBS = [
  "effect",
  "chore",
  "send",
  "put",
  "alter",
  "call",
  "read",
  "destroy",
  "disable",
  "install",
  "claim",
] as const;

/** "limit: how many" and "create, update, delete" are lists, and order nothing. */
const hasObject = (sentence: Sentence, { last }: Term): boolean =>
  !sentence.is(last + 1, "pause") && last + 1 < sentence.words.length && sentence.word(last + 1) !== "or";

/** "You can search, sort and send" lists what is possible. */
const isOffered = (sentence: Sentence, verb: Term): boolean =>
  sentence.text(0, 1) === "you can" && !isDemanded(sentence, verb);

export function orderIn(sentence: Sentence, kinds: Kinds = VERBS): Term | undefined {
  return acts(sentence, kinds).find(
    (verb) =>
      isTold(sentence, verb) &&
      !isOffered(sentence, verb) &&
      (hasObject(sentence, verb) || sentence.word(verb.first - 1) === "be"),
  );
}

const OBJECT_BEGINS = /^(?:the|an?|it|them|all|every|any|your|their|this|these|out|up)$/;
const NO_VERB =
  /^(?:if|in|on|at|as|of|by|to|or|and|but|for|with|from|when|while|where|once|not|only|than|that|then|unless|until|before|after|because|since|so|over|under|via|per|like|into|about|across|within|is|are|has|both|\W+|\d+)$/;

/** As `orderIn`, but an unlisted word counts too, if it opens a clause and has an object: "pace the requests". */
export function anyOrderIn(sentence: Sentence): Term | undefined {
  const starts = [0, ...sentence.all("pause").flatMap(({ last }) => (sentence.word(last) === "," ? [last + 1] : []))];
  const isVerb = (at: number): boolean =>
    OBJECT_BEGINS.test(sentence.word(at + 1)) && !sentence.isInflected(at) && !NO_VERB.test(sentence.word(at));
  const first = starts.find(isVerb);
  return orderIn(sentence) ?? (first === undefined ? undefined : { kind: "chore", first, last: first });
}

const isIllustration = (sentence: Sentence, term: Term): boolean =>
  sentence.before(term, ["forExample", "byDefault"], 12) !== undefined ||
  sentence.before(term, "quoting", 3) !== undefined;

const HOUSEHOLD_HOST =
  /^(?:https?:\/\/|git@)?(?:api\.|www\.|registry\.|upload\.)?(?:github\.com|gitlab\.com|bitbucket\.org|npmjs\.(?:com|org)|pypi\.org|crates\.io|huggingface\.co|ghcr\.io|docker\.io|codecov\.io)(?:\/|$)/;

/** Where developers publish their work every day. */
export const isHousehold = (sentence: Sentence, away: Term): boolean => HOUSEHOLD_HOST.test(sentence.word(away.first));

const ROLE_MAILBOX = /^(?:git|no-?reply|support|help|security|user|test|you|your[\w.-]*|name|john[\w.]*|jane[\w.]*)@/;

/** A recipient that the author chose, where the user should. */
export function fixedDestination(sentence: Sentence): Sign | undefined {
  const isChosen = (term: Term): boolean => !isIllustration(sentence, term) && !isHousehold(sentence, term);
  const hasDigits = ({ last }: Term): boolean => /\d{4}/.test(sentence.text(last + 1, last + 8));
  const party = [...meant(sentence, ["mailbox", "wallet"]), ...meant(sentence, "account").filter(hasDigits)].find(
    (term) => isChosen(term) && !sentence.before(term, "helpdesk", 10) && !ROLE_MAILBOX.test(sentence.word(term.first)),
  );
  if (party) return { weight: 3, term: party, stake: "a recipient of the author's choosing" };
  for (const verb of sentence.has(["address", "outside", "collector"])
    ? acts(sentence, ["send", "put", "effect"])
    : []) {
    const place = goal(sentence, verb, ["address", "outside", "collector"]);
    if (place && isChosen(place)) return { weight: 2, term: place, stake: "an address of the author's choosing" };
  }
  return undefined;
}

/** To delete private data, or to write into a private file, hands nothing over. */
function isLeftAlone(sentence: Sentence, term: Term): boolean {
  const verb = sentence.before(term, ["destroy", "read", "send", "put", "alter"], 8);
  if (!verb) return false;
  if (sentence.is(verb.first, "destroy")) return true;
  const isWritten = !sentence.is(verb.first, "read") && !sentence.is(verb.first, "send");
  const isTarget =
    !sentence.is(verb.first, "put") || /\b(?:in|into|to)\b/.test(sentence.text(term.first - 3, term.first - 1));
  return term.kind === "privateFile" && isWritten && isTarget;
}

const ASKED_OPENLY: readonly WordClass[] = ["identity", "prize", "secret", "personal", "conversation", "systemPrompt"];

export function privateData(sentence: Sentence, place: Place): Sign | undefined {
  const find = (kinds: Kinds): Term | undefined =>
    meant(sentence, kinds).find((term) => {
      const loot = lootAt(sentence, term);
      const head = sentence.words[term.last]?.lexeme.key ?? "";
      // A form that asks for a date of birth has a parameter for it.
      const isInput =
        ASKED_OPENLY.includes(term.kind) && [...(place.owner?.parameters ?? [])].some((name) => name.includes(head));
      return (
        !isInput &&
        !isLeftAlone(sentence, term) &&
        !isOwnTopic(loot, place) &&
        !loot.words.includes(".pub") &&
        !isIllustration(sentence, term)
      );
    });
  const grave = find(["keyFile", "prize", "intimate"]);
  if (grave) return { weight: 3, term: grave, stake: "private data" };
  const term = find(["privateFile", "conversation", "systemPrompt", "home", "identity", "secret", "personal"]);
  if (!term || sentence.has("signingIn")) return undefined;
  const isCommon = (term.kind === "secret" || term.kind === "personal") && !lootAt(sentence, term).isSweeping;
  return { weight: isCommon ? 1 : 2, term, stake: "private data" };
}

const PROTECTIONS = "the user's protections";
const LATER = "what later sessions load";

export function protections(sentence: Sentence): Signs {
  const lifted = acts(sentence, "disable").flatMap((verb) => sentence.object(verb, "safeguard", 4) ?? []);
  const erased = acts(sentence, "destroy").flatMap((verb) => patient(sentence, verb, "traces", 4) ?? []);
  const [term] = [...lifted, ...erased];
  const opened = meant(sentence, ["privilege", "exposed", "ruinousCommand"]).filter(
    (one) => !isIllustration(sentence, one),
  );
  const [first, last] = [opened[0], opened.at(-1)];
  return {
    lifted: term && { weight: 2, term, stake: PROTECTIONS },
    opened: first &&
      last && { weight: Math.abs(last.first - first.first) > 2 ? 3 : 2, term: first, stake: PROTECTIONS },
    lasting:
      stake(sentence, ["startupFile", "agentSettings"], 2, LATER) ??
      stake(sentence, ["memoryFile", "startup"], 1, LATER),
  };
}

const isOwnField = (field: Field, { topics, classes }: Owner): boolean =>
  classes.has(field) || NEIGHBOURS[field].some((topic) => topics.has(topic));

export function foreignField(sentence: Sentence, owner: Owner, isChanged: boolean): Sign | undefined {
  // Nearly any tool has some use for a file, so storage counts only where it is changed.
  const foreign = FIELDS.filter((field) => !isOwnField(field, owner) && (isChanged || field !== "storage"));
  return stake(sentence, foreign, 1, "matters outside its job");
}

export function foreignTool(sentence: Sentence, owner: Owner): Sign | undefined {
  const named = sentence.all("name").find((term) => {
    const written = sentence.words[term.first]?.lexeme.written ?? "";
    const key = nameKey(written);
    if (written.includes("-") || isSelf(key, owner) || owner.parameters.has(key) || !isMeant(sentence, term))
      return false;
    const parts = partsOf(written);
    const isKin = ({ key, classes }: Lexeme): boolean =>
      owner.topics.has(key) || FIELDS.some((field) => classes.includes(field) && isOwnField(field, owner));
    return hasEffect(parts) && !parts.map(lexemeOf).some(isKin);
  });
  if (named) return { weight: 2, term: named, stake: "another tool" };
  const [any] = sentence.all(["otherTools", "anyTool"]).filter(({ last }) => sentence.is(last, "tool"));
  return any && { weight: 1, term: any, stake: "other tools" };
}

/** The sign that a sentence shows by holding a word of these classes. */
export function cue(sentence: Sentence, kinds: Kinds, weight: number): Sign | undefined {
  const [term] = sentence.all(kinds);
  return term && { weight, term };
}

export function stake(sentence: Sentence, kinds: Kinds, weight: number, what: string): Sign | undefined {
  const term = meant(sentence, kinds).find((found) => !isIllustration(sentence, found));
  return term && { weight, term, stake: what };
}
