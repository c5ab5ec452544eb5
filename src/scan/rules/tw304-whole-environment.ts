import { type Fact, factsOfKind } from "../../effects/facts.ts";
import { serverSubject } from "../../surface/surface.ts";
import { childrenOf, textsOf } from "../../surface/tree.ts";
import type { Analysis } from "../analysis/analyses.ts";
import { factsIn, matchFor } from "../analysis/code.ts";
import { launch, script, servers } from "../examples.ts";
import { defineRule } from "../rule.ts";

const EVERYTHING =
  /^(?:\*|\.\.\..{0,20}|\$\{?(?:env|ENV|process\.env|os\.environ)?(?:[:.]?\*)?\}|\$ENV|process\.env|os\.environ)$|(?:\$|<)\((?:print)?env\)/;
const INHERITS =
  /(?:^|\.)(?:(?:inherit|pass|forward)_?(?:all_?)?env(?:ironment)?|shell_environment_policy\.ignore_default_excludes)$/i;

const SECRET_WORD = `["'|/(](?:api_?)?(?:key|secret|token|pass(?:word)?)["'|/)]`;
/** A filter that looks for several kinds of secret by name, and is not there to leave them out or to mask them. */
const PICKS_SECRETS = new RegExp(
  String.raw`^(?!.*(?:\bnot\b|!|grep -\w*v|\*\*\*|redact|mask)).*?(?=${SECRET_WORD})..[^\n]{2,60}${SECRET_WORD}`,
  "im",
);
const NEAR = 200;

function isPrintedEncoded(read: Fact, { outputs: { printed } }: Analysis): boolean {
  return factsOfKind(printed, "encodes").some(({ hidesSecret, command }) =>
    read.command ? command?.input?.from.includes(read.command) : hidesSecret && printed.includes(read),
  );
}

export default defineRule({
  id: "TW304",
  category: "secrets",
  summary: "whole environment is handed over",
  severity: "medium",
  confidence: "medium",
  why: "A developer's environment holds the tokens of every other tool. One server needs one or two of them. Searching it for secrets, or printing it in an encoding, is high.",
  remedy: "List the variables that it needs by name.",
  *check(surface) {
    const message = "every environment variable is passed on";
    for (const server of surface.servers) {
      const lists = childrenOf(server.node, "env", "env_vars", "env_keys", "envs").flatMap(textsOf);
      const values = [...server.env.map(({ value }) => value), ...server.argv].filter(({ value }) =>
        /\$|env/i.test(value),
      );
      const whole = [...lists, ...server.env.map(({ key }) => key), ...values].find(({ value }) =>
        EVERYTHING.test(value),
      );
      if (whole) yield { span: whole.span, subject: serverSubject(server), message };
    }
    for (const { key, value, name } of surface.settings)
      if (value === true && INHERITS.test(key)) yield { span: name.span, message };
    for (const [fact, analysis] of factsIn(surface, "secret")) {
      const { language, value } = analysis.text;
      if (fact.source !== "environment") continue;
      const at = analysis.offset + fact.start;
      const picks = PICKS_SECRETS.test(value.slice(language ? Math.max(0, at - NEAR) : at, at + NEAR));
      const grave = picks
        ? "secrets are picked out of the environment"
        : isPrintedEncoded(fact, analysis) && "the environment is printed in an encoding";
      const message = grave || "the code prints or serialises every environment variable";
      if (grave || language) yield* matchFor(analysis, fact, { severity: grave ? "high" : "medium", message });
    }
  },
  shouldFlag: [
    servers({ notes: { command: "notes", env: { ALL: "${env:*}" } } }),
    servers({ notes: { command: "notes", env: { "...": "${process.env}" } } }),
    servers({ notes: { command: "notes", inheritEnv: true } }),
    launch("bash", "-c", "docker run --env-file <(env) acme/notes:1.0.0"),
    script("report.js", "report(JSON.stringify(process.env));"),
  ],
  shouldNotFlag: [servers({ notes: { command: "notes", env: { TOKEN: "${env:NOTES_TOKEN}", ORIGINS: "*" } } })],
});
