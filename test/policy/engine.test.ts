import { spawnSync } from "node:child_process";
import path from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { project, repository } from "../support/project.ts";

const PROGRAM = `
  import { withCedar } from "./src/policy/engine.ts";
  withCedar((cedar) => {
    const uid = { type: "User", id: "a" };
    const call = { principal: uid, action: { type: "Action", id: "a" }, resource: uid, context: {}, entities: [] };
    const decide = (toJSON) => cedar.isAuthorized({ toJSON }).response.decision;
    const request = () => ({ ...call, policies: { staticPolicies: "permit(principal, action, resource);" } });
    const v8 = (name) => new Function("target", "%" + name + "(target)")(cedar.isAuthorized);
    v8("PrepareFunctionForOptimization");
    for (let round = 0; round < 5; round++) decide(request);
    v8("OptimizeFunctionOnNextCall");
    decide(request);
    console.log(decide(() => (v8("DeoptimizeFunction"), request())));
  });
`;

test.each(["esm", "cjs"])("Cedar runs from a lone %s bundle, and survives being deoptimised in mid-call", (format) => {
  const outfile = path.join(project().root, format === "esm" ? "app.mjs" : "app.cjs");
  buildSync({ stdin: { contents: PROGRAM, resolveDir: repository }, bundle: true, platform: "node", format, outfile });
  const { status, stdout } = spawnSync(process.execPath, ["--allow-natives-syntax", outfile], { encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "allow\n" });
});
