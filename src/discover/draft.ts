import type { Surface } from "../surface/surface.ts";

/** A surface that is still being filled. */
export type Draft = { readonly [Key in keyof Surface]: Surface[Key][number][] };

export const emptyDraft = (): Draft => ({
  files: [],
  prompts: [],
  commands: [],
  code: [],
  servers: [],
  tools: [],
  skills: [],
  plugins: [],
  hooks: [],
  settings: [],
  runnable: [],
  unread: [],
});
