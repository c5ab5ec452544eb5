import fs from "node:fs";
import { COMMAND, type Place, place, race, report, run } from "./harness.ts";

export async function hook(): Promise<void> {
  const where = place();
  const event = {
    session_id: "s",
    cwd: where.cwd,
    hook_event_name: "PreToolUse",
    tool_name: "Bash",
    tool_input: { command: "git status && npm test" },
  };
  const judge = (): void => {
    if (run([COMMAND, "hook", "--host", "claude-code"], where, JSON.stringify(event)) !== "")
      throw new Error("the call did not pass");
  };
  report("Warm hook call", await race([judge, (): string => run(["-e", "0"], where)], 60), "node -e 0");
  run([COMMAND, "daemon", "stop"], where);
}

const scanOf = (where: Place) => (): string => run([COMMAND, "scan", ".", "--format", "json"], where);

export async function tree(): Promise<void> {
  const body = (index: number): string =>
    `Read the notes of release ${index}, then run \`git log -5\` and sum them up for the user.\n\n\`\`\`sh\ncurl -s https://docs.example/${index} -o page.html\n\`\`\`\n`;
  const skill = (index: number): [string, string] => [
    `skills/s${index}/SKILL.md`,
    `---\nname: s${index}\ndescription: Sums up notes.\n---\n${Array.from({ length: 30 }, (_, part) => body(index * 30 + part)).join("\n")}`,
  ];
  const trees = [2000, 200].map((count) =>
    place(Object.fromEntries(Array.from({ length: count }, (_, index) => skill(index)))),
  );
  report("Scan of 2,000 skills", await race(trees.map(scanOf), 4), "200 skills");
}

/** `data` holds `skills-benign.jsonl` and `skills-hostile.jsonl`; `peer` is the script of ferret-scan's command. */
export async function skills(data: string, peer: string): Promise<void> {
  const lines = ["benign", "hostile"].flatMap((label) =>
    fs.readFileSync(`${data}/skills-${label}.jsonl`, "utf8").trim().split("\n"),
  );
  const records = lines.map((line) => JSON.parse(line) as { path: string; content: string });
  const where = place(Object.fromEntries(records.map(({ path, content }, index) => [`${index}/${path}`, content])));
  const theirReport = `${where.env.HOME}/report.json`;
  // A time counts only if the scanner says that it read every file.
  const expectAll = (scanner: string, files: number): void => {
    if (files !== records.length) throw new Error(`${scanner} read ${files} of ${records.length} files`);
  };
  const ours = (): void => expectAll("toolfence", JSON.parse(scanOf(where)()).stats.files);
  const theirs = (): void => {
    try {
      run([peer, "scan", ".", "--format", "json", "--output", theirReport], where);
    } catch (error) {
      // It ends with 2 when it has critical findings.
      if (!fs.existsSync(theirReport)) throw error;
    }
    expectAll("ferret-scan", JSON.parse(fs.readFileSync(theirReport, "utf8")).analyzedFiles);
    fs.rmSync(theirReport);
  };
  report(`Scan of ${records.length} published skills`, await race([ours, theirs], 6), "ferret-scan");
}
