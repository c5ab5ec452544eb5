import fs from "node:fs";
import path from "node:path";
import { globSync } from "tinyglobby";
import { repository } from "../support/project.ts";

const FENCED = /^( *)(`{3,})(\w*)\n([\s\S]*?)^\1\2$/gm;

/** Every page, as its fenced blocks and the prose around them. */
export const pages = globSync(["*.md", "docs/**/*.md", "examples/*/README.md"], { cwd: repository })
  .sort()
  .map((name) => {
    const text = fs.readFileSync(path.join(repository, name), "utf8");
    const blocks = Array.from(text.matchAll(FENCED), ([, , , language, code]) => ({ language, code }));
    // The blocks of the rule reference are the rules' own examples, half of them hostile.
    const isExamples = name === "docs/rules.md";
    const code = (wanted: string) =>
      blocks.filter(({ language }) => language === wanted && !isExamples).map((block) => block.code);
    const lines = code("sh").flatMap((block) => block.replaceAll("\\\n", "").split("\n"));
    const typed = code("console").flatMap((block) => block.split(/^\$ /m).slice(1));
    const outputs = new Map(typed.map((part) => /(.*)\n([\s\S]*)/.exec(part).slice(1)));
    return {
      name,
      text,
      code,
      commands: [...lines, ...outputs.keys()].filter(Boolean),
      outputs,
      prose: text.replace(FENCED, ""),
    };
  });

/** As GitHub makes them. */
export const anchorsOf = (prose: string) =>
  Array.from(prose.matchAll(/^#+ (.*)/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
