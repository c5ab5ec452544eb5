import { times } from "./limit.ts";

export const [RAN, FAILED] = [/"text":"ok"/, /"error":|"isError":true/];
export const READS = '[tools."*"]\neffects = ["read"]\n';

export const call = (args = "{}", id = 1): string =>
  `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"t0","arguments":${args}}}`;

/** What the scripted server lists: `count` tools with this schema. */
export const offer = (schema: object = {}, count = 1): object => ({
  tools: times(count, (at) => ({ name: `t${at}`, inputSchema: { type: "object", ...schema } })),
});

export const withProperties = (count: number, make: (index: number) => object): object =>
  offer({ properties: Object.fromEntries(times(count, (at) => [`p${at}`, make(at)])) });
