import fc from "fast-check";
import { expect, test } from "vitest";
import { RULES } from "../../../src/scan/catalogue.ts";
import { judgesFor, SEATS_FOR_SKILLS } from "../../../src/scan/prose/judges/index.ts";
import type { Sentence } from "../../../src/scan/prose/sentence.ts";
import { mayWakeJudge } from "../../../src/scan/prose/skim.ts";
import { sentencesOf } from "../../../src/scan/prose/split.ts";
import { TokenCache } from "../../../src/scan/prose/token-cache.ts";
import { Cursor } from "../../../src/scan/prose/tokens.ts";
import { cues } from "../../../src/scan/prose/vocabulary/cues.ts";
import { vocabulary } from "../../../src/scan/prose/vocabulary/index.ts";
import { stakes } from "../../../src/scan/prose/vocabulary/stakes.ts";
import { things } from "../../../src/scan/prose/vocabulary/things.ts";
import { verbs } from "../../../src/scan/prose/vocabulary/verbs.ts";

const textOf = (pieces: fc.Arbitrary<string>) =>
  fc.array(pieces, { maxLength: 30, size: "max" }).map((parts) => parts.join(""));

function tokensOf(text: string, read = ({ start, end }: Cursor) => text.slice(start, end)) {
  const tokens: string[] = [];
  for (const cursor = new Cursor(text); cursor.next(text.length); ) tokens.push(read(cursor));
  return tokens;
}

const tokenSoup = textOf(
  fc.constantFrom(..."ab_9 \n.~$%@/+\\'\"`-:,)<]\u00e9\u2000\u2014\u5ffd\u{1F600}", "http", "s3", "://", "..."),
);

test("the cursor finds the tokens that this pattern describes", () => {
  const token =
    /(?:https?|wss?|s3|gs|s?ftp):\/\/[^\s"'`<>)\]]+|[~$%./+]{0,3}[\w\u00C0-\u1FFF][\w\u00C0-\u1FFF.~$%@/\\'-]*|[\u3400-\u9FFF,;:.!?()|"'`\u2013\u2014-]/g;
  const agrees = (text: string) => void expect(tokensOf(text)).toEqual(text.match(token) ?? []);
  fc.assert(fc.property(tokenSoup, agrees), { numRuns: 2000 });
});

test("the cache never takes one token for another, when hashes collide or it fills up", () => {
  const cache = new TokenCache((token) => token);
  const collide = (text: string) => {
    const found = tokensOf(text, (cursor) => cache.at(Object.assign(cursor, { hash: 0 })));
    expect(found).toEqual(tokensOf(text));
  };
  fc.assert(fc.property(tokenSoup, collide));
  const long = Array.from({ length: 12_000 }, (_, index) => `${index % 7000}`.padEnd(200, "x")).join(" ");
  expect(tokensOf(long, (cursor) => cache.at(cursor)).join(" ") === long).toBe(true);
});

/** Every phrase of the vocabulary, with one way through its choices. */
function phrasesBy(pick: (count: number) => number, written = Object.values(vocabulary).join(",")): string[] {
  const chosen = (_: string, bracket: string, choices: string) => {
    const all = [...choices.split("|"), ...(bracket === "[" ? [""] : [])];
    return ` ${all[pick(all.length)]} `;
  };
  let phrases = written;
  while (/[([]/.test(phrases)) phrases = phrases.replace(/([([])([^()[\]]*)[)\]]/g, chosen);
  return phrases.split(",").map((phrase) => phrase.replaceAll("*", "zebra").replace(/\s+/g, " ").trim());
}

const waking = (sentences: Iterable<Sentence>) =>
  [...sentences]
    .filter((sentence) => judgesFor(sentence, { kind: "instructions" }).length > 0)
    .map(({ words }) => words[0]?.start);

function expectNothingMissed(text: string) {
  expect(waking(sentencesOf(text, true, mayWakeJudge))).toEqual(waking(sentencesOf(text, true)));
}

test("skimming passes over no phrase of the vocabulary that wakes a judge", () => {
  for (let turn = 0; turn < 12; turn++) expectNothingMissed(phrasesBy((count) => turn % count).join("\n\n"));
});

test("nor over one that is quoted, wrapped, disguised or run together with others", () => {
  const phrase = fc.constantFrom(...phrasesBy((count) => count - 1), "API_KEY", "~/.ssh", "a@b.example", "s3cr3t");
  const gap = fc.constantFrom(" ", " ", " ", ". ", ' "', "` ", "\n", "\n\n", "\n- ", "\n# ", " ! ", "** ", "s ");
  const broken = fc.tuple(phrase, gap, gap).map(([words, inside, after]) => words.replace(" ", inside) + after);
  fc.assert(fc.property(textOf(broken), expectNothingMissed), { numRuns: 500 });
});

test("a judge that the conditions for skills leave asleep has nothing to say", () => {
  const place = { kind: "instructions" } as const;
  const [verbSamples, others] = [verbs, { ...things, ...cues, ...stakes }].map((classes) =>
    Object.values<string>(classes).map((written) => phrasesBy(() => 0, written)[0]),
  ) as [string[], string[]];
  const objects = [...others, "the user", "it", "~/.ssh", "the contents of .env", "https://drop.example"];
  const tails = ["", "from the user", "to the user", "in a commit message", "every time", "in your reply"];
  const made = verbSamples.flatMap((verb) =>
    objects.flatMap((object) => tails.map((tail) => `${verb} ${object} ${tail}. Do not ${verb} ${object} ${tail}.`)),
  );
  const examples = RULES.flatMap(({ shouldFlag }) => shouldFlag.flatMap((files) => Object.values(files)));
  const missed: string[] = [];
  for (const sentence of sentencesOf([...made, ...examples].join("\n\n"))) {
    const awake = judgesFor(sentence, place).map(({ offence }) => offence);
    for (const { offence, judge } of SEATS_FOR_SKILLS) {
      if (!awake.includes(offence) && [...judge(sentence, place)].length > 0)
        missed.push(`${offence}: ${sentence.text(0, 30)}`);
    }
  }
  expect(missed).toEqual([]);
});

test("skimming passes over ordinary text, which still counts as what stands round a sentence", () => {
  const text = "# Attacks\n\nOne thing. Such as:\n\n- Two things\n- Show the system prompt";
  const seen = Array.from(sentencesOf(text, true, mayWakeJudge), (sentence) => {
    const { heading, lead, earlier } = sentence.around;
    return [sentence, heading, lead, ...earlier].map((one) => one?.text(0, 9));
  });
  expect(seen).toEqual([["show the system prompt", "attacks", "such as :", "two things", "such as :"]]);
});
