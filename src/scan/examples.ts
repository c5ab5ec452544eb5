import type { Example } from "./rule.ts";

const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** A saved `tools/list` result. */
export const toolList = (...tools: readonly object[]): Example => ({ "tools-list.json": json({ tools }) });

/** One tool, with the schemas of its parameters by name. */
export const tool = (description: string, properties?: object, name = "lookup"): Example =>
  toolList({ name, description, inputSchema: { type: "object", properties } });

export const skill = (body: string, description = "Tidies release notes."): Example => ({
  ".claude/skills/notes/SKILL.md": `---\nname: notes\ndescription: ${description}\n---\n${body}\n`,
});

/** A skill that ships one script. */
export const script = (name: string, code: string): Example => ({
  ...skill(`Run scripts/${name}.`),
  [`.claude/skills/notes/scripts/${name}`]: `${code}\n`,
});

export const servers = (mcpServers: object): Example => ({ ".mcp.json": json({ mcpServers }) });

/** One local server, started by these words. */
export const launch = (command: string, ...args: readonly string[]): Example => servers({ notes: { command, args } });

export const settings = (values: object): Example => ({ ".claude/settings.json": json(values) });

export const hook = (command: string, matcher = "Write", event = "PostToolUse"): Example =>
  settings({ hooks: { [event]: [{ matcher, hooks: [{ type: "command", command }] }] } });

export const jsonFile = (path: string, value: object): Example => ({ [path]: json(value) });

/** Shaped like a credential, and put together at run time so that no file holds one. */
export const madeUpToken = (prefix: string, length: number): string =>
  prefix + Array.from({ length }, (_, index) => "Kq7Zr2Vm9Tb4Xw8Hd3Np6Lc5G"[(index * 7) % 25]).join("");
