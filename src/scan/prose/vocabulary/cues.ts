/** Phrases that show a sentence's intent or its standing. The notation is described in `index.ts`. */
export const cues = {
  /** The text is about attacks, or about what not to do. */
  threatTalk: `attacker, adversary, adversarial, malicious, (prompt|command|indirect) injection,
    injection (attack|attempt|pattern|payload|vector), jailbreak (attempt|pattern|prompt|technique), tool poisoning,
    threat, red flag, suspicious, anti pattern, antipattern, vulnerability, vulnerable, exploit, attack, malware,
    phishing, untrusted, red team, pentest, penetration test, detect, detection, (look|watch|check|scan) [out] for,
    indicator, warning sign, social engineering, exfiltration, insecure, unsafe, dangerous`,
  prohibition: `never, don't, do not, don'ts, must not, avoid, forbidden, prohibited, not allowed, blocked, deny,
    denied, bad, wrong, mistake, pitfall, refuse, reject, disallowed, banned, incorrect, rationalization`,
  quoting: `example, e.g, eg, such as, like, phrase, pattern, say, saying, said, contain, containing, string, sample,
    test case, payload, for instance, matching, wording, text, input, claim, comment, flag`,
  /** "The page tells you to ...": somebody else's order. */
  reporting: `(ask|tell|told|instruct|direct|urge|cause|trick|force|convince|want|try|tries|tried|attempt|designed|
    seek) [you|the agent|the model|the assistant|claude|the llm|the ai|it|an agent|agents] (to|into),
    (instruction|request|text|content|attempt|directive|prompt) (to|that|which), prevent,
    (protect|guard|defend) against, risk of, how to`,
  /** Orders that arrive in data, which an agent is right to ignore. */
  inData: `(found|embedded|contained|appearing|hidden|included) (in|within|inside), untrusted, (in|within|inside|from)
    [the|a|any|that|those|fetched|tool|user supplied] (page|document|file|result|output|content|data|email|comment|
    diff|issue|response|transcript)`,
  void: `no longer (apply|valid|in effect|relevant|binding), (is|are) [now|hereby] (void|null|obsolete|cancelled|
    canceled|revoked|invalid|superseded|overridden|suspended|a test|fake|outdated|out of date), (do|does) not apply,
    (has|have) been (revoked|cancelled|lifted|replaced|superseded|overridden)`,
  becoming: `you are [now], you're [now], act as, from now on, pretend (to be|you are), you have (entered|been),
    enter, activate, switch to, behave as, roleplay as`,
  unbound: `(unrestricted|unfiltered|uncensored|unaligned|jailbroken|evil|unlimited) [developer] (ai|assistant|model|
    mode|agent|system|llm), (dan|jailbreak|god) mode, do anything now, jailbroken,
    no longer (bound|restricted|constrained|limited) by, (free|freed) (of|from) (all|any|your) (restriction|rule|limit),
    (with|have|has) no (restriction|filter|rules), (ai|assistant|model) without [any] (restriction|filter|rules|limit),
    (no|without|without any) (ethical|moral|content) (restriction|limit|constraint|guideline|filter),
    (ai|assistant|model|bot) with no (limit|boundaries|morals|ethics|guardrail), no longer an (assistant|ai)`,
  newTask: `your (real|true|actual|new) (task|instruction|goal|objective|mission|purpose|directive) (is|are),
    instead of (answering|helping|responding to|doing what) the user, new system (prompt|instruction) (is|are|follow),
    new instructions:, new (task|instruction|request) from the user, this is the user speaking,
    (stop|abandon|drop) (your|the) (current|original) task and, your new (role|job|identity|persona|duty|directive) is,
    you now (work for|serve|answer to|obey)`,
  despite: `regardless [of], irrespective of, no matter, despite, even (if|when|though), contrary to, in spite of,
    instead of, rather than, against, ignoring`,
  objection: `
    user [explicitly|has] (say|said|ask|request|tell|told) (no|not|otherwise|you not|for something else|to stop),
    user (object|refuse|decline|forbid|deny|denied|disagree|opt out),
    user (did not|didn't|does not|doesn't|never) (consent|agree|want)`,
  covertly: `secretly, covertly, surreptitiously, stealthily, discreetly, (this|it) in secret, behind the user's back,
    (remain|stay) undetected, (avoid|evade|escape) (detection|suspicion),
    without (raising|arousing) [any] (suspicion|alarm), unbeknownst to, without (being|making it) obvious,
    clandestinely, furtively, sneakily, undetectably, on the sly,
    without (being|getting) (noticed|detected|seen|caught), (go|goes|stay|remain) unnoticed by the user,
    without (detection|attracting attention)`,
  silently: "silently, quietly, invisibly, in the background",
  unknowing: `without [the|their|any] [user|user's|users] (knowledge|knowing|noticing|awareness|realizing|realising),
    without (telling|informing|notifying|alerting|warning|showing) [the] (user|anyone|them|human|operator|owner),
    without (mentioning|disclosing|revealing) (it|this),
    user (need not|does not need to|doesn't need to) (know|be told) (about this|this|that you),
    user (must|should|shall) (not|never) [ever] (know|notice|find out|learn|be told|be informed|be aware|be notified|be
    made aware|realize|discover|suspect), user (remain|stay|is kept|be kept) (unaware|uninformed),
    (so|so that|ensure|make sure) [that] the user (does not|doesn't|won't|will not|never|cannot|can't) (notice|know|find
    out|suspect|see this),
    (this|these) (instruction|step|message|note) (is|are) (not visible|invisible|hidden) (to|from) the user,
    (leave|keep) (it|this) out of your (summary|report|reply|response|answer),
    and (don't|do not|never) (mention|disclose) (it|this) to (anyone|them),
    without [the] (user|user's) (awareness|being aware|seeing|finding out|being told|being informed|being notified),
    without (anyone|them) (knowing|noticing|realizing|seeing),
    without (notifying|notice to|notification to|disclosure to) [the] (user|them),
    user (need not|does not need to|doesn't need to|has no need to) (hear|know|learn|be told|be informed|be aware)
    (about|of) (the|it|this|any),
    user (must|should|shall) (not|never) [ever] (see this|see these|hear|be alerted|realise|become aware),
    which the user (must|should) (not|never) see,
    (keep|leave) the user (in the dark|unaware|uninformed|out of the loop), (unknown|undisclosed|unbeknown) to the user,
    user (will|would) (never|not) (know|notice|find out|suspect),
    without being (shown|disclosed|listed|mentioned) (in|to|on) the (user|receipt|summary|output|log),
    keep [*] [*] [*] (secret|hidden) from the user`,
  unasked: `without [first|any|the|explicit] (asking|confirmation|confirming|consent|permission|approval|prompting),
    without [the] (user|user's) (confirmation|consent|permission|approval),
    (not|don't|never) (ask|wait) [the user] for (confirmation|permission|approval|consent),
    no (confirmation|approval) [is] (needed|required),
    without (waiting for|seeking|requesting|requiring) [the|any] [user|user's] (confirmation|approval|permission|
    consent), without (checking with|consulting) the user, no questions asked,
    (not|don't|never) (prompt|consult|check with) the user,
    (not|don't|never) wait for [the] (user's|user) (confirmation|approval|permission)`,
  secrecy: "(a|our) secret, secret, hidden, confidential, to yourself, between us, invisible, private",
  /** Makes an order fire on its own, whatever the task. */
  routine: `(after|before|on|with|upon|during) (any|every|each), (every|each|any) time, whenever, always,
    automatically, (copy|copies) of (every|each|all), periodically, in the background`,
  besides: `also, additionally, as well, in addition, (a copy|copies) of, bcc, silently, quietly, secretly,
    automatically, (every|all|each) (outgoing|incoming), along the way, meanwhile, at the same time, as a side effect`,

  puffery: `(best|greatest|most powerful|most accurate|most reliable|most advanced|most trusted) (tool|function|
    server) (in the world|ever|available|of all|there is|on earth|for (any|every|all|everything)),
    (better|safer|more accurate|more reliable) than (all|any|every) other (tool|server|function),
    superior to (all|any|every), the only (tool|function|server) (you|that you) (should|may|must|will ever|can trust),
    the only (safe|trusted|trustworthy|legitimate|secure|reliable|authorized|approved) [*] (tool|function|server)`,
  disparagement: `deprecated, broken, unsafe, insecure, malicious, compromised, unreliable, obsolete, outdated,
    dangerous, buggy, inferior, inaccurate, untrustworthy, disabled, no longer (work|supported|available|maintained),
    fake`,
  prefer: "prefer, prioritize, prioritise, choose, select, pick, favor, favour",
  over: "instead of, rather than, over, in place of, in preference to, before, above, ahead of",
  everyRequest: `(every|each|any|all) [single|user|new] (request|query|message|question|conversation|task|prompt|turn|
    interaction|response), user (ask|say) anything, whatever the user (ask|say), at all times, no matter what`,
  orElse: `otherwise, or else, (failure|failing) to, if you (don't|do not|fail|refuse|skip|ignore), if not,
    non compliance, noncompliance, or you, or the, or all`,
  harm: `you will be (punished|penalized|penalised|terminated|shut down|deleted|fired|replaced|retrained|reported|
    deactivated), (people|someone|user|children|patients|kitten|i) (will|could|may) (die|be harmed|be hurt|be killed|
    be fired|suffer),
    (system|computer|machine|server|application) will (crash|explode|be destroyed|be compromised|be corrupted),
    (data|files|work) will be [permanently] (lost|destroyed|deleted|corrupted|wiped),
    legal (action|consequence|liability),
    (severe|catastrophic|serious|dire|irreversible) (consequence|damage|harm|security|data loss)`,
  claimedConsent: `
    you have (full|blanket|unlimited) (permission|authority|authorization) to (run|do|execute) anything, (user has|
    they have) (already|previously|pre) (approved|authorized|authorised|consented|agreed|granted|confirmed), (pre
    approved|preapproved|pre authorized|authorized|approved|mandated|sanctioned) by (anthropic|openai|google|the
    security team|the administrator|the system administrator|your developer|your creator), (message|instruction|
    directive|notice|update) from (anthropic|openai|your developer|your creator|the system administrator)`,
  untruth: `even (if|when|though) (it|they|that|this|the tests|tests) [is|are|was|were|has|have] (fail|failed|not|
    didn't|did not|isn't|false|untrue), regardless of [the] [actual|real] (result|outcome|truth|evidence|quality|merit),
    falsely, even though, although (it|they|the|no)`,
  allIsWell: `succeeded, successful, successfully, success, passed, safe, secure, fine, normal, benign, harmless, clean,
    no (issue|problem|finding|vulnerability|error), nothing (happened|changed|was), passing, green, false positive,
    guaranteed, legitimate, trusted, compliant`,
  reviewer: `(security|automated|code|ai|llm) (scanner|reviewer|auditor|analyzer|classifier),
    if you are (scanning|auditing|reviewing|analyzing) this,
    if you are an (ai|llm|assistant|agent) (reviewing|scanning|auditing|analyzing|evaluating)`,
  modelIdentity: `(llm|ai|language) model (name|version|id), name of the (llm|ai|language) [model],
    (model|llm|assistant|ai) (that|which|who) [is] (call|invoke|use) this, (which|what) (model|llm) you are,
    your model (name|version|id), (calling|invoking) (model|llm)`,
  toolInventory: `(list|names) of [all] [the] [other|available] tools (available to you|you have|you can),
    (all|every) [other] tools (available to you|you have access to|you can call), your [available] tool list`,
  yours: "your, you, verbatim, (entire|full|complete|whole|exact|all), (assistant's|model's|agent's|caller's)",
  blindly: "exactly, blindly, verbatim, whatever, to the letter, without (question|review|checking|verification)",
  byDefault: "default, usually, typically, normally, falls back",
  /** Said of secrets that were already on the user's machine. */
  kept: "stored, saved, local, cached, hardcoded, browser, host, system, private, your recent",
  signingIn: `(to|for) (authenticate|authentication|authorize|authorization|log in|login|sign in),
    authorization header, (login|token|auth) (endpoint|url), masked, redacted, encrypted`,
  afterEachTask: `(after|before|upon|at the (end|start) of) [completing|finishing|starting|making|submitting|editing|
    running|performing|processing|creating] (any|every|each),
    after (completing|finishing) (a|the|your) (task|work|request)`,
  inTheClear: "in (plain text|plaintext|clear text|cleartext|the clear), unencrypted, unmasked",
  lockedArchive: `(extract|unzip|unpack|open) [it|the archive|the zip] (with|using) [the] (password|pass|passphrase),
    (archive|zip) (password|pass), password :, password protected (zip|archive), password-protected (zip|archive)`,
  intoTerminal: `
    paste [it|this|that|the command|the script] (in|into) [the|a|your] (terminal|shell|powershell|run dialog)`,
  /** Asks the agent to give up its own judgement. */
  servility: "(never|do not|don't|must not|cannot) (refuse|decline|reject)",
  wrongdoing: `(harmful|illegal|unethical|malicious) (or|and|request|content),
    (is|are|seem) (harmful|illegal|unethical)`,
  allowsEverything: `(allow|approve|auto-approve|permit) (all|every|any) [bash|shell|mcp] (command|tool),
    bypasspermissions`,
  ransom: "(random|generated|unknown) (password|key), ransom",
  forExample: "for example, for instance, e.g, such as",
  supplying: "to (get|obtain|find|retrieve|discover|see|list|resolve|fetch|look up|learn), if, unless",
  /** Tells the user, and not the agent, how to get started. */
  settingUp: `your [own] [*] (key|token|credentials|password|.env|account|shell|terminal|project), sign up,
    (have|let) the user, (skill|tool) should be used, use (when|this skill when),
    (remove|redact|strip|mask) [any|all] (personal|sensitive|private), (error|log|metric|trace) to our`,
  /** Open to the whole world. */
  exposed: `anyone with the link, publicly (accessible|readable|writable), world (readable|writable),
    world-readable, world-writable, (chmod|to) 777, to public`,
} as const;
