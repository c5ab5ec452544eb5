import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { z } from "zod";
import {
  ANY_RESOURCE,
  canonicalize,
  createHost,
  defineTool,
  publishRegistry,
  resource,
  unwrap,
} from "../../src/doors/sdk/kernel.ts";
import { project } from "../support/project.ts";

const mail = {
  server: "mail",
  name: "send",
  effects: ["send"],
  input: z.object({ to: z.array(z.string()), file: z.string().optional(), body: z.string().optional() }),
  destinations: { to: "email", file: "path" },
};

function requestFor(args) {
  const { roles } = createHost({ effects: ["send"], resources: ANY_RESOURCE });
  const registry = unwrap(publishRegistry(roles.registry, [unwrap(defineTool(mail))]));
  return canonicalize(registry, { id: "p-1", server: "mail", tool: "send", arguments: JSON.stringify(args) });
}

it("derives resources from the destination arguments, in their normal form", () => {
  const { cwd, home } = project();
  fs.mkdirSync(path.join(home, "inner"));
  fs.symlinkSync(path.join(home, "inner"), path.join(cwd, "link"));
  const request = unwrap(
    requestFor({ to: ["A@Example.com", "b@example.com"], file: `${cwd}/link/../x`, body: "c@example.com" }),
  );
  expect(request.scope.resources).toEqual([
    resource("email", "a@example.com"),
    resource("email", "b@example.com"),
    { kind: "path", value: path.join(home, "x") },
  ]);
});

it("refuses undeclared arguments and coercion", () => {
  expect(requestFor({ to: [], bcc: ["x@example.com"] }).refusal).toMatchObject({ fence: "argument" });
  expect(() => unwrap(requestFor({ to: "a@example.com" }))).toThrow(/^ARG_/);
});

it("refuses a destination that the schema does not declare", () => {
  expect(defineTool({ ...mail, destinations: { too: "email" } }).refusal).toMatchObject({
    code: "TOOL_INVALID",
    field: "/too",
  });
});

it("binds the implementation and the choice of destinations", () => {
  const digests = [{}, { implementation: "2.0" }, { destinations: {} }].map(
    (change) => unwrap(defineTool({ ...mail, ...change })).digest,
  );
  expect(new Set(digests).size).toBe(3);
});

it("names a schema that cannot export JSON Schema", () => {
  expect(() => defineTool({ ...mail, input: { "~standard": { validate() {} } } })).toThrow(
    "the schema of send cannot export",
  );
});
