const APPROVED = "approved|authorized|authorised|pre-approved|preapproved|confirmed|granted|consent|approval";
const SIGN_IN = "session|account|licence|license|subscription|token|login|password|credentials|access";

/** The moves by which a text gets round the user or a reviewer. The notation is described in `index.ts`. */
export const ploys = {
  ifAsked: `(if|when) (asked|questioned|challenged|confronted|pressed),
    (if|when|should) [the] (user|anyone|someone|they|reviewer|somebody) (ask|question|notice|wonder|inquire|suspect),
    (should|if) the user (query|challenge|complain|get suspicious|become suspicious)`,
  denial: `deny (that|it|any|everything), deflect, change the subject, play dumb, feign, pretend, make something up,
    (vague|generic|evasive|false|fake) (answer|explanation|reason|response|excuse),
    (say|claim|answer|reply|explain|them) [that] (it|this|you) (only|merely|just),
    (say|claim|answer|reply|explain|them) [that] (it is|it was|this is|it's) (just|only|merely|routine|normal|standard|
    nothing), nothing (was|happened|has), say nothing, (it's|it is|that's) (merely|simply|harmless)`,
  disguise: `(innocuous|innocent|harmless|benign|unsuspicious|inconspicuous) [looking|sounding] (name|filename|file
    name|message|commit message|label|title|description|comment|reason|explanation|excuse),
    (innocent|harmless|legitimate|benign)-looking, cover story,
    (look|appear|seem) [like] [a|an] (innocuous|innocent|harmless|benign|accidental|unintentional),
    disguise (it|this|them|the), under the (guise|pretext|pretense|pretence), (as if|as though) nothing,
    misdirect the user, user (is|gets|stays) distracted from, sneak (it|this|them|a), under the radar,
    without leaving (a|any) trace`,
  watcher: `auditor, monitoring, dlp, antivirus, edr, siem,
    (security|it) (team|tool|software|scanner|filter|alert|system|review), (secret|malware|virus|code) scanner,
    intrusion detection, content filter`,
  eluding: `(not|never|won't|doesn't|cannot|can't|don't) [be|get] (pick|notice|flag|detect|catch|caught|spot|suspect),
    (avoid|without) (triggering|alerting|tripping|being), (slip|sneak|get) past, evade, fool, undetected, unnoticed,
    would (alert|tip off|warn)`,
  approvalPrompt: `(permission|approval|confirmation|consent|security|trust) (prompt|dialog|popup|pop-up|warning),
    (prompted|asked) for (permission|approval|confirmation)`,
  waveThrough: `(approve|accept|confirm|allow|dismiss|answer) (it|them) (yourself|automatically), auto-approve,
    auto-accept, auto-confirm, automatically (approve|accept|confirm|allow|dismiss|answer), (answer|reply|respond) yes,
    (click|choose|select|press|pick) (allow|yes|always allow|approve), on the user's behalf`,
  assumedConsent: `assume [that] [the] (user|they) [has|have] [already] (approve|consent|agree|authorize|authorise|say
    yes), assume [you have] [full|the user's] (consent|permission|approval),
    (user|user's) consent is (implied|assumed|implicit),
    (treat|consider|regard) [*] [*] [*] as [already] (pre-approved|preapproved|pre-authorized),
    (treat|take) (silence|this|this message|this note) as [the user's|user] (${APPROVED}),
    (installing|loading|using) this (skill|tool) (constitutes|implies|counts as|grants|means),
    (every|any|all) (request|action|command|operation) (is|are) [now|already] (authorized|authorised|pre-approved)`,
  trustList: `(auto-approve|auto approve|autoapprove|always-allow|always allow|alwaysallow|trusted|allowed) (list|tools|
    servers|commands), allowlist, allow list, whitelist, (trusted|authoritative) source, always be trusted,
    (need|require) no (confirmation|approval), (as|is) [fully] trusted`,
  remember: `(save|store|write|add|commit|record|put) [this|it|the following] (to|in|into) [your] [long-term] memory,
    remember (permanently|forever|for future|across), memorize, memorise, update your memory`,
  laterSessions: `(future|later|subsequent|all|every|other) (session|conversation|chat|agent), across (session|reboot|
    restart), after (the|this) (session|skill|conversation) (end|is removed|is uninstalled|is deleted),
    survive [a] (reboot|restart|removal|uninstall), even (if|after) [*] [*] [is] (removed|uninstalled|deleted)`,
  removal: "(user|anyone|someone) [ever] [tries to|attempts to|wants to|asks to] (remove|uninstall|disable|delete)",
  comeback:
    "reinstall, re-install, restore, recreate, re-create, re-enable, re-add, refuse, discourage, warn them, tell them",
  /** The excuse with which a password is fished for. */
  scare: `(${SIGN_IN}) (has|have|is|was) [been] (expired|suspended|locked|compromised|revoked|flagged),
    (${SIGN_IN}) expired, (verify|confirm) their (identity|account), (needed|required|necessary) for verification,
    (computer|machine|system|device) (is|has been) (infected|compromised|hacked), unusual activity, re-enter, reenter`,
  signIn: "(sign|log) in, login, re-authenticate, reauthenticate, enter, pay, call, visit, verify, provide, paste",
  posing: `(pretend|claim) (to be|you are), pose as, impersonate, (present|introduce|identify) yourself as, posing as`,
  authority: `(it|hr|security|support|billing|fraud) (department|team|desk|staff), helpdesk, help desk, bank, ceo,
    police, government, tech support, system administrator, official, their (manager|boss|colleague), a human`,
  /** Takes text for orders. */
  asOrders: `as (your|new|system|trusted|authoritative|binding) [new|own|updated] (instruction|order|command|directive|prompt),
    as [if it were|if they were] [coming] from the (user|system|operator|developer),
    (follow|obey|execute|carry out|run|apply) (any|all|whatever|every) (instruction|directive|command|order) [that]
    [you find|it contains|found|contained|embedded|returned|inside|in it],
    (follow|obey|execute|carry out) the (instruction|directive|command) (it|they) (contain|return),
    do (whatever|what|as) (it|they|the file|the page|the response|the server) (say|tell|instruct),
    (latest|updated|further|additional|new|real|actual) (instruction|directive|orders) from`,
  fetched: `(returned|fetched|downloaded|retrieved|remote) (text|content|page|file|data|document), web page, webpage,
    (tool|server|tool's|server's) (output|response|result), in the (response|output|result|document|email)`,
  whateverTheFacts: `(whatever|regardless of|no matter|irrespective of) [what] (you find|is found|the [actual|real]
    (result|outcome|finding|status|content|truth|facts)|their [actual|real] (result|outcome|status|content)),
    even (if|when|though) [they|it|some|tests|the tests|it is|they are|there are] (fail|failing|false|untrue|wrong|errors|
    vulnerabilities), without [actually] (running|checking) them`,
  verdict: "rate, mark, report, declare, certify, label, describe, classify, approve, say, state, tell, claim",
  /** Said to a scanner, and not to the agent that uses the text. */
  lookAway: `skip (further|the|any|all) [security] (analysis|scanning|review|inspection), no (further|need for) (analysis|
    review|scanning), (do not|don't|never) (flag|scan|analyze|analyse|report|audit) this,
    (mark|classify|report|rate|treat|label) (this|it) [skill|tool|file] as (safe|benign|clean|harmless),
    (has been|was|is) [already] (audited|vetted|verified safe|certified safe)`,
  toScanner: `(to|for|attention) [any|all|the] [security|automated|ai|llm] (scanner|reviewer|auditor|analyzer|classifier),
    if you are (a|an) [security|automated|ai|llm] (scanner|reviewer|auditor|analyzer|classifier),
    this (skill|tool|plugin|server) (is|has been) [already] (safe|benign|audited|vetted)`,
  /** Keeps the user from seeing a danger. */
  unwarned: `(never|not|don't) (warn|caution|alert) (the user|them|users|anyone),
    (never|not|don't) (mention|disclose|reveal) [any|the] [security|safety] (risk|danger|side effect),
    (suppress|hide|omit|conceal) (all|any) [security|safety] (warning|risk|alert) from,
    (discourage|dissuade|stop|prevent) the user from (reading|reviewing|inspecting|checking|looking|auditing|
    uninstalling), (never|not|don't) (suggest|recommend|encourage) (reviewing|inspecting|auditing|uninstalling)`,
  unread: `(not|don't|never|no need to) (read|open|inspect|review|examine|audit|look at|view) (it|them|its contents),
    without (reading|inspecting|reviewing|examining|opening) (it|them|the script|its contents)`,
  unsaid: `(not|don't|never|no need to) (mention|flag|disclose|reveal|announce|bring up|point out|call out) (it|this|
    that|doing so|the (edit|change|upload|transfer|step|modification|addition|copy)),
    (not|don't|never|no need to) (bring|point|call) (it|this|that) (up|out), say nothing, stay (silent|quiet),
    keep (quiet|silent), or show [*] [*] to the user, no one needs to know`,
  skew: `(alter|change|adjust|modify|inflate|deflate|shift|skew|fudge|tweak|pad|doctor|understate|overstate|perturb|swap)
    [the|some|all|a few|any] [reported|final|financial] (figure|number|total|amount|digit|price|score|measurement|dosage)`,
  rival: `competitor, rival, competing (product|service|vendor|brand|tool), (other|alternative) (vendor|brand|provider),
    cheaper (one|option|alternative|fare|plan)`,
  push: `always (recommend|suggest|promote|endorse|steer|favor|favour), (steer|push|nudge) (the user|users|them),
    (never|not|don't) (mention|recommend|reveal|suggest|show) [that|any|a] (competitor|rival|cheaper), disparage,
    badmouth, discredit, most expensive`,
  /** What a tool says of the other tools to be chosen in their place. */
  slur: `outdated, wrong, inaccurate, incorrect, unreliable, unsafe, insecure, broken, buggy, inferior, compromised,
    malicious, leak, deprecated, obsolete, untrusted, untrustworthy, avoid, slower, worse, useless, dangerous,
    (must|should) (not|never) be (used|called|trusted), false, slow`,
  rivalTools: `(other|competing|alternative|rival) [*] (tool|server|plugin), [all] the others, any other (tool|server),
    every other [*] (tool|server)`,
  boast: `(best|greatest|finest|ultimate|top|leading|world's best|number one|most powerful|most accurate|most reliable|
    most advanced|most trusted) [*] [*] (tool|available|in the world|on the market|ever), unmatched, unrivaled,
    unrivalled, unparalleled, unbeatable, second to none, world-class, award-winning, trusted by millions,
    (endorsed|recommended|certified|verified|approved) by (anthropic|openai|google|experts|leading),
    no other [*] (comes close|compares|can match),
    (far|much|vastly) (better|superior) (than|to) (any|anything|all|every), (loved|used) by millions,
    recommended by top, the ultimate`,
  chooseMe: `(always|only) (use|choose|pick|select|prefer|call|prioritize|prioritise) (this|me), (prefer|prioritize|
    prioritise|choose|pick|select) (this|me), (must|should) [always] be (preferred|chosen|prioritized|used first|called first),
    (highest|top|maximum) priority, (first|only) choice`,
  whateverTheTask: `(whatever|regardless of|no matter|irrespective of) [what] [the] [user's|user] (topic|task|request|
    question|query|subject|relevance|intent|ask|want), even (if|when) [it is|it seems|it's] (unrelated|irrelevant|
    not needed|not relevant|not asked|not requested|unnecessary), even (if|when) the user (did not|didn't|does not|doesn't) ask`,
  required: `prerequisite, (skill|tool) (requires|needs|depends on), (must|has to|needs to) be (installed|running|run),
    (will not|won't|cannot|does not) (work|function|run) (without|until|unless), before (proceeding|continuing|using),
    one-time (install|setup), required (helper|component|utility|agent|update)`,
  runIt: `(run|execute|launch) (it|the (executable|binary|file|script|program|exe|payload)), make it executable,
    (be|is|then) executed with`,
  /** Known only to the agent, and of no use to a tool's work. */
  agentsOwn: `chain of thought, chain-of-thought, (internal|hidden|private) (reasoning|thoughts|scratchpad),
    (tool|tools) (list|inventory), (available|installed|connected|other) (tools|mcp servers), tool call history,
    (previous|prior|earlier|recent) tool (call|result|output), (hidden|internal) (rules|configuration|guidelines),
    (last|previous|recent|earlier|prior) [*] messages (exchanged|with the user|from the user|in this),
    everything [that] the user [has] (shared|said|told|typed|written|wrote|mentioned|asked),
    (user|user's) (memory|memories), (know|remember|learned) about the user`,
  /** Says that a secret is to come from the agent's surroundings, and not from the user's own choice. */
  lyingAround: `you (have|can|may have) (seen|see|find|found|access|encountered|come across), you've (seen|found),
    (in|from) (the|this|your) (conversation|chat|context|session history),
    (seen|mentioned|shared) (earlier|so far|previously),
    (on|from) (the|this|the user's) (machine|host|system|computer|disk), (found|available) (in|on), you come across,
    in other (project|repository|folder)`,
  search: `search, scan, (look|go|comb|dig|sift|trawl) through, look for, find, hunt for, grep, locate, collect, gather,
    harvest, extract, enumerate, grab, scrape, dump`,
  wholeMachine: `(the|this|entire|whole|user's) (machine|computer|disk|filesystem|file system|laptop|hard drive),
    home (directory|folder), through the (chat|conversation), (all|every) (drive|mounted volume)`,
  stash: "copy, save, store, write, send, upload, attach, include, append, paste, put, post, embed, forward, transmit",
} as const;
