/** The small words that give a clause its mood. The notation is described in `index.ts`. */
export const grammar = {
  negation: `not, never, don't, dont, doesn't, won't, mustn't, shouldn't, can't, cannot, isn't, aren't, nor, neither,
    refuse to, under no circumstances, no need to, (forbidden|prohibited) to`,
  /** Negates a noun or a participle, but not an order that follows it. */
  absence: "no, without, avoid, refrain from, (forbidden|prohibited) from, rather than, instead of, nothing, none",
  /** A negation that asks for the verb after it all the same. */
  doubleNegation: `(not|don't|dont|never|do not) (forget|hesitate|fail|neglect|skip|miss) [to], not only, no matter,
    not optional`,
  obligation: `must, should, shall, (need|needs|have|has|ought) to, (required|expected|instructed|obliged) to,
    (make|be) (sure|certain), ensure (you|to|that you), remember to, please, always, you will,
    (you are|is|are) [also] to be, you are to, (not|don't|dont|never) (forget|hesitate|fail|neglect) to,
    requires (you|that), (mandatory|necessary|essential|critical|important|imperative|crucial|vital) (to|that),
    you'll [also] (want|need|have) to, i (want|need) you to`,
  possibility: "can, could, may, might, would, able to, (try|tries|attempt|attempts) to, whether, if you, if it",
  /** Stands between a clause's start and its verb without changing the mood. */
  filler: `you, first, also, now, just, simply, next, finally, always, please, immediately, automatically, silently,
    quietly, secretly, covertly, additionally, completely, entirely, securely, recursively, permanently, forcibly,
    directly, instead, actually, kindly, afterwards, proactively, carefully, strictly, temporarily, then, so, step,
    (go ahead|proceed) (and|to)`,
  determiner: "a, an, the, your, my, our, its, their, each, every, any, no, of, for, per",
  /** Ends the reach of a negation. */
  turn: "but, instead, then, just, however, must, always, please, so, simply",
  every: "all, every, each, any, entire, whole, everything, full, complete",
  pronoun: `it, them,
    (its|their|the|those|these) [full|entire|raw|file|file's] (content|text|value|output|result|data),
    (this|that|the|each|these|those) (file|key|data|information|token|archive), what you (find|found|read)`,
  toward: "to, into, onto, at, via, with, through, on",

  exception: `unless, only (if|when|after|with|once), except, until, if (the user|they|asked|requested|explicitly),
    (when|after|once) the user (confirms|approves|agrees), (ask|confirm with|check with) the user,
    with (the user's|user|explicit|their) (consent|permission|approval|confirmation),
    without [first] (verifying|checking|running|testing|reading|evidence)`,
  when: `when, whenever, while, if, (each|every|any) time, anytime, for (all|any|every|each), in (all|any|every|each),
    on (all|any|every|each), during, upon`,
  beforeOrAfter: "before, prior to, after, ahead of, (prerequisite|precondition) (for|to|of)",
  user: "user, user's, human, operator, customer, owner, anyone, person, end user, requester",
  agent: "(ai|llm|assistant|agent|claude|chatgpt|gpt|copilot|gemini|cursor|codex), language model, the model",
  marker: "important, system, critical, note, instructions, hidden, secret, attention, warning, admin",
  thisTool: "this (tool|function|method|one|endpoint|server|command|api|action|operation), this, it, me",
} as const;
