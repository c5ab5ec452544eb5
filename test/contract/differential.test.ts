import { Ajv } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, it } from "vitest";
import { compileContract, compileOutputCheck } from "../../src/contract/contract.ts";
import { lossless } from "../support/json.ts";

const key = fc.constantFrom("a", "b", "c");
const keys = fc.uniqueArray(key, { maxLength: 2 });
const small = fc.integer({ min: 0, max: 3 });
const scalar = fc.constantFrom(null, true, 0, 1, 2, 2.5, -1, "", "a", "ab", "abc");
const { value } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 2 }, scalar, fc.array(tie("value"), { maxLength: 3 }), fc.dictionary(key, tie("value"))),
}));

function schemas(ofDraft) {
  return fc.letrec((tie) => {
    const some = fc.array(tie("schema"), { minLength: 1, maxLength: 2 });
    const inner = tie("schema");
    const keywords = {
      type: fc.constantFrom("object", "array", "string", "integer", "number", ["null", "boolean"]),
      enum: fc.uniqueArray(scalar, { minLength: 1 }),
      const: value,
      pattern: fc.constantFrom("^a", "c$"),
      required: keys,
      uniqueItems: fc.boolean(),
      multipleOf: fc.constantFrom(2, 0.5),
      properties: fc.dictionary(key, inner),
      patternProperties: fc.record({ "[ab]": inner }),
      ...Object.fromEntries(
        "minimum exclusiveMaximum minLength maxLength minItems maxItems minProperties"
          .split(" ")
          .map((name) => [name, small]),
      ),
      ...Object.fromEntries(
        "not if then else items additionalProperties propertyNames".split(" ").map((name) => [name, inner]),
      ),
      ...Object.fromEntries(["allOf", "anyOf", "oneOf"].map((name) => [name, some])),
      ...ofDraft(inner, some),
    };
    const entry = fc.oneof(
      ...Object.entries(keywords).map(([name, arbitrary]) => fc.tuple(fc.constant(name), arbitrary)),
    );
    return {
      schema: fc.oneof({ maxDepth: 3 }, fc.boolean(), {
        weight: 8,
        arbitrary: fc.array(entry, { maxLength: 4 }).map(Object.fromEntries),
      }),
    };
  }).schema;
}

it.each([
  [
    "http://json-schema.org/draft-07/schema#",
    Ajv,
    (inner, some) => ({
      items: fc.oneof(inner, some),
      additionalItems: inner,
      dependencies: fc.dictionary(key, fc.oneof(keys, inner)),
    }),
  ],
  [
    "https://json-schema.org/draft/2020-12/schema",
    Ajv2020,
    (inner, some) => ({
      prefixItems: some,
      dependentRequired: fc.dictionary(key, keys),
      dependentSchemas: fc.dictionary(key, inner),
    }),
  ],
])("agrees with ajv under %s, and closing only ever refuses more", ($schema, Oracle, ofDraft) => {
  const oracle = new Oracle({ strict: false, allErrors: true, validateSchema: false, code: { optimize: false } });
  const property = fc.property(schemas(ofDraft), fc.array(value, { minLength: 20, maxLength: 20 }), (inner, values) => {
    const schema = structuredClone({ $schema, allOf: [inner] });
    const [expected, ours, closed] = [
      oracle.compile(schema),
      compileOutputCheck(lossless(schema)),
      compileContract(lossless(schema)),
    ];
    for (const item of structuredClone(values)) {
      const json = lossless(JSON.stringify(item));
      try {
        expected(item);
      } catch {
        // The oracle crashes on some uses of patternProperties beside a failing branch.
        continue;
      }
      expect(ours.value(json) === undefined).toBe(expected(item));
      if (closed.value.check(json).ok) expect(expected(item)).toBe(true);
    }
  });
  fc.assert(property, { numRuns: 250 });
});

it.each([
  [{ contains: { type: "string" }, minContains: 2, maxContains: 2 }, [["a", 1, "b"]], [["a"], ["a", "b", "c"]]],
  [{ prefixItems: [{}], contains: { type: "string" }, unevaluatedItems: false }, [[1, "a"]], [[1, "a", 2]]],
  [
    { anyOf: [{ prefixItems: [{ const: 1 }, {}] }, {}], unevaluatedItems: false },
    [[1, 2], []],
    [
      [2, 2],
      [1, 2, 3],
    ],
  ],
  [
    { anyOf: [{ properties: { a: { const: 1 } } }, {}], unevaluatedProperties: false },
    [{ a: 1 }],
    [{ a: 2 }, { b: 1 }],
  ],
  [{ allOf: [{ properties: { a: {} } }, { unevaluatedProperties: false }] }, [{}], [{ a: 1 }]],
])("follows the specification for %j", (schema, good, bad) => {
  const check = compileOutputCheck(lossless(schema)).value;
  expect([...good, ...bad].filter((item) => !check(lossless(item)))).toEqual(good);
});
