import { choiceLabels, type OpenQuestion } from "../../guard/approvals/question.ts";
import type { Answer } from "../../ledger/api/records.ts";
import { isObject, type Json, type JsonLike, member } from "../../text/json.ts";

/** The key of our question among a modern result's input requests. */
export const QUESTION_KEY = "toolfence-approval";

/** Whether a client with these capabilities can show a form. An empty `elicitation` has always meant that it can. */
export function showsForms(capabilities: Json | undefined): boolean {
  const elicitation = member(capabilities, "elicitation");
  return isObject(elicitation) && (elicitation.has("form") || !elicitation.has("url"));
}

/** The params of `elicitation/create`. The field is required and has no default: a client that accepts blindly says no. */
export const formFor = ({ text, choices, grants }: OpenQuestion): JsonLike => ({
  message: text,
  requestedSchema: {
    type: "object",
    properties: {
      answer: {
        type: "string",
        title: "Run this call?",
        enum: choices,
        enumNames: choices.map((choice) => choiceLabels(grants)[choice]),
      },
    },
    required: ["answer"],
  },
});

/** What the person chose, or `undefined` if the form was dismissed or never shown. */
export function choiceIn(response: Json | undefined): Answer | undefined {
  const [action, answer] = [member(response, "action"), member(response, "content", "answer")];
  if (action === "decline") return "no";
  return action === "accept" && typeof answer === "string" && Object.hasOwn(choiceLabels(), answer)
    ? (answer as Answer)
    : undefined;
}
