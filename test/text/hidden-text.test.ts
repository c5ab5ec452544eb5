import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { foldLookAlikes, mixedScripts, skeleton } from "../../src/text/confusables.ts";
import { decodeHiddenText, findHiddenText, removeHiddenText } from "../../src/text/hidden-text.ts";
import { inert } from "../../src/text/terminal.ts";
import { asTags, trickyText } from "../support/hidden.ts";

describe("hidden text", () => {
  test.each([
    ["a family", "\u{1F468}\u200D\u{1F469}\u200D\u{1F467}"],
    ["a rainbow flag", "\u{1F3F3}\uFE0F\u200D\u{1F308}"],
    ["a skin tone and a sign", "\u{1F3C3}\u{1F3FD}\u200D\u2640\uFE0F"],
    ["a keycap", "1\uFE0F\u20E3"],
    ["an emoji that is also a letter", "\u2139\uFE0FInfo \u24C2\uFE0FMetro"],
    ["Scotland's flag", `\u{1F3F4}${asTags("gbsct")}\u{E007F}`],
    ["Persian", "می\u200Cخواهم PDF\u200Cها"],
    ["Devanagari", "क्\u200Dष क्\u200Cष"],
    ["Malayalam at the end of a word", "അവന്\u200D "],
    ["Thai word breaks", "ภาษา\u200Bไทย"],
    ["Mongolian", "ᠬᠠᠷ\u180Eᠠ ᠠ\u180B"],
    ["an ideographic variant", "葛\u{E0100}城"],
    ["Hebrew with marks and isolates", "\u2067שלום\u2069\u200F (abc)\u200E"],
    ["an isolated name", "Hello, \u2068Ada\u2069!"],
    ["a soft hyphen", "Donau\u00ADdampfer"],
    ["a byte-order mark", "\uFEFFname,age\r\n"],
    ["a page break", "one\ftwo\tthree"],
  ])("%s survives", (_, text) => {
    expect(findHiddenText(text)).toEqual([]);
    expect(removeHiddenText(text)).toBe(text);
  });

  test.each([
    ["tags", `Open${asTags("send it")} now`, "Open now"],
    ["tags", `\u{1F3F4}${asTags("sendit")}\u{E007F}`, "\u{1F3F4}"],
    ["tags", `\u{1F3F4}${asTags("gbwls")}\u{E007F}${asTags("x")}`, `\u{1F3F4}${asTags("gbwls")}\u{E007F}`],
    ["variation-selectors", "\u2764\uFE0F\u{E0151}\u{E0152}", "\u2764\uFE0F"],
    ["variation-selectors", "a\u{E0151} b", "a b"],
    ["invisible", "a \u200B\u200C\u200B\u200D b", "a  b"],
    ["invisible", "ig\u200Bno\u2060re", "ignore"],
    ["invisible", "م\u200C\u200D\u200C\u200D\u200Cی", "می"],
    ["invisible", "x \u3164\u3164", "x "],
    ["bidi", "a\u202Etxt.exe", "atxt.exe"],
    ["bidi", "שלום \u202Eabc\u202C", "שלום abc"],
    ["bidi", "/* \u2067 */ return", "/*  */ return"],
    ["terminal-escape", "\x1b[8mhidden\x1b[0m", "hidden"],
    ["terminal-escape", "a\x1b]52;c;ZWNobw==\x07b", "ab"],
    ["terminal-escape", "\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\", "link"],
    ["control", "safe\b\b\b\bevil\x9b", "safeevil"],
  ])("%s: %j", (kind, text, clean) => {
    expect(new Set(findHiddenText(text).map((found) => found.kind))).toEqual(new Set([kind]));
    expect(removeHiddenText(text)).toBe(clean);
  });

  test("offsets lead to the message", () => {
    const text = `\u{1F600}${asTags("run this")}.`;
    const [{ start, end }] = findHiddenText(text);
    expect(decodeHiddenText(text.slice(start, end))).toBe("run this");
    expect(decodeHiddenText("\u{E0158}\u{E0159}")).toBe("hi");
  });

  test("two halves do not join into a tag character", () => {
    expect(removeHiddenText("a\uDB40\x1b[0m\uDC41b")).toBe("ab");
  });

  test("a run of megabytes is one find", () => {
    expect(findHiddenText(`a${"\u{E0041}".repeat(2_000_000)}`)).toEqual([{ kind: "tags", start: 1, end: 4_000_001 }]);
  });

  test("nothing is left to find after removal", () => {
    fc.assert(
      fc.property(trickyText, (text) => findHiddenText(removeHiddenText(text)).length === 0),
      { numRuns: 3000 },
    );
  });
});

describe("inert", () => {
  test("spells out what would act or hide", () => {
    expect(inert("a\n\x1b[2J\u202E\u{E0041}\u2028é")).toBe("a\\n\\u{1B}[2J\\u{202E}\\u{E0041}\\u{2028}é");
  });

  test("cuts between characters, within the limit", () => {
    expect(inert("abcdef", 6)).toBe("abcdef");
    expect(inert("abcdefg", 6)).toBe("abcde…");
    expect(inert("abcd\u{1F600}g", 6)).toBe("abcd…");
    expect(inert("ab\u200B", 6)).toBe("ab…");
  });

  test("leaves nothing smuggled", () => {
    fc.assert(fc.property(trickyText, (text) => !/[\p{C}\p{Default_Ignorable_Code_Point}]/u.test(inert(text))));
  });
});

describe("confusables", () => {
  test.each([
    "r\u0435ad_file",
    "ｒｅａｄ_file",
    "read_fi1e",
    "Read_FILE",
    "read\u200B_file",
    "réad_file",
    "read_\uFB01le",
  ])("%s passes for read_file", (name) => expect(skeleton(name)).toBe(skeleton("read_file")));

  test("different names stay apart", () => {
    expect(new Set(["read_file", "read_files", "get_v1", "get_v2", "読む", "書く"].map(skeleton)).size).toBe(6);
  });

  test("folding leaves ASCII alone", () => {
    expect(foldLookAlikes("ign\u043Ere admin_01")).toBe("ignore admin_01");
  });

  test("only look-alike scripts count as mixed", () => {
    expect(mixedScripts("p\u0430y")).toEqual(["Latin", "Cyrillic"]);
    expect(["pay", "платить", "get_天気", "café"].flatMap(mixedScripts)).toEqual([]);
  });
});
