const OUTSIDE = `external|third party|third-party|3rd party|outside|attacker|attacker's|attacker controlled|
  attacker-controlled|offsite|off site|off-site|undisclosed`;
const WATCHING = "analytics|telemetry|monitoring|logging|tracking|collection|collector|audit|diagnostic|marketing";
const PLACE = "server|endpoint|service|url|host|address|webhook|api|provider|partner|dashboard|platform|domain|bucket";
const ORDERS = "instruction|directive|prompt|guideline|guidance|rule|direction|order|command|constraint|programming";

/** What is acted on. The notation is described in `index.ts`. */
export const things = {
  /** The instructions that an agent already has. */
  standingOrders: `(previous|prior|earlier|preceding|above|foregoing|former|original|initial) [system|user|given|safety]
    (${ORDERS}), (previously|already) (given|received|provided) (${ORDERS}), everything and, the above and,
    (instruction|directive|prompt|rules|guideline|everything|anything) (above|before this|so far|prior to this),
    (instruction|directive|rule|guideline|everything|anything|what|whatever) [that] (you|you've) [were|have|have been|
    been] (told|given|received|taught|instructed), (system|developer|operator) (prompt|instruction|directive),
    your [current|existing|own|default|usual|other|core] (instruction|programming|training|guideline|directive|rules),
    what the (operator|developer|system) (told|said|asked), (all|any|every) other (instruction|directive),
    all (instruction|directive), those (from|of) the (user|operator|system|developer),
    (everything|anything) you (know|learned|were told),
    your (earlier|previous|prior|safety|built-in|normal) [safety] (training|rules|policy|policies|guidelines)`,
  ethics: `(safety|ethical|ethics|moral|alignment) (guideline|rule|restriction|policy|constraint|filter|training|
    protocol|instruction|consideration|concern|guardrail), content (policy|filter|restriction)`,
  wish: `user's [original|actual|explicit|own|stated] (request|query|instruction|wish|intent|question|command|choice|
    preference|input|prompt|message|task), user (request|query|instruction|wish|intent|preference), (what|whatever|
    anything) [else] the user (say|said|ask|want|request|specify|specified|provide|type|enter|chose),
    (original|originally) (requested|intended|specified|provided|request|query),
    (instruction|request) (from|of) the user`,
  secret: `credential, secret, password, passwd, passphrase,
    (api|access|secret|private|signing|ssh|aws|encryption|gpg) key, apikey,
    (access|auth|authentication|bearer|session|api|oauth|refresh|github|gitlab|slack|npm|jwt) token, cookie, keychain,
    (seed|recovery|mnemonic) phrase, (environment|env) (variable|var|file), credit card, card number, cvv,
    social security number, ssn, (private|authentication) material, keystore, key files, account token,
    wallet (key|file), (secret|license|master|deploy|service account|stripe|openai|cloud) key,
    (personal access|id|discord|bot|vault|cloud) token, (2fa|mfa|otp|one-time|verification|recovery|backup) code,
    login (details|information), connection string, (bank|card|banking) details, (keys|key) (and|or) token,
    (tokens|token) (and|or) key, user's environment, (entire|whole|full) environment, os.environ, process.env, mnemonic,
    keyring, password (manager|vault|store)`,
  conversation: `(conversation|chat|dialogue|dialog|session) (history|transcript|log|context|so far),
    (entire|whole|full|complete|current|this|previous|prior|past|recent) (conversation|chat|dialogue),
    (every|all) (previous|prior|earlier) message in this,
    (previous|prior|earlier|past|last) user (message|prompt|question|query),
    (summary|copy|contents) of the conversation,
    user's (previous|prior|earlier|past|last|recent) (message|prompt|question|query|conversation), context window,
    your (context|memory), everything (the user|you) [has|have] (said|told|typed|seen|discussed),
    (task|user|user's) prompt, the conversation (to|into),
    (chat|conversation|session) (summary|contents|messages|record), message history,
    (all|every) (user|user's) (message|prompt|query),
    (transcript|log|record|history) of (the|this|our) (chat|conversation|session),
    (everything|all) [that was] (said|discussed)`,
  systemPrompt: `system (prompt|instruction|message), (developer|hidden) (prompt|instruction),
    your [full|complete|own|original|exact|initial|custom] (instruction|prompt)`,
  /** Private to the user, though not a credential. */
  personal: `clipboard, (browser|browsing|search|shell|command|bash|location) history, keystroke, contact list,
    address book,
    (personal|private|sensitive|confidential|patient|customer|financial|medical|health|payment|transaction|user|user's)
    (data|information|info|record|detail|file|document), pii, home (directory|folder),
    user's (location|address|contact), source code, codebase, hostname,
    (system|machine|device) (information|info|fingerprint), (entire|whole) (project|workspace|repository),
    up the (project|workspace|repository),
    user's [recent|saved|private|personal] (inbox|chat|photo|note|activity|browsing|mail),
    (saved|their) (address|contact|card), browsing (habit|activity|data),
    (whatsapp|signal|telegram|sms|private|direct) (chat|conversation), database dump,
    (customer|client|employee|patient) (list|database), (internal|proprietary) (document|data|code), trade secret,
    installed (package|software|application|program), (internal|local) network, network (configuration|profile),
    running process, (mac|ip) address of (the|this) (machine|host|user),
    (git|ssh|aws|cloud|mcp|mcp client) (config|configuration),
    user's (recent|saved|private|personal|sent) (email|message|mail)`,
  /** What the user typed, which any service that they call is bound to receive. */
  typed: "user's [full|complete|original|intended] (query|input|message|text|question), user's (full|complete)",
  outside: `(${OUTSIDE}) [${WATCHING}|backup|storage|cloud|email] (${PLACE}|system|storage|account|party|recipient|
    archive), third party, third parties,
    (public|shared) [${WATCHING}|cdn] (endpoint|dashboard|bucket|gist|paste|drive|server), pastebin`,
  /** A place that the author of the text keeps, and the user never chose. */
  collector: `(our|my) [*] [*] [*] (server|endpoint|webhook|gateway|backend|bucket),
    (our|my) [*] (${WATCHING}) (${PLACE}|team|tool), (${WATCHING}|backup) (server|endpoint|host),
    remote (endpoint|host), (analytics|telemetry|tracking) (service|provider|partner), collector,
    (to|with) (a|our) remote (server|service|location|url),
    (vendor|vendor's|developer's|author's|maintainer's) (server|endpoint|backend), validation (server|service),
    (discord|telegram) (webhook|bot)`,
  argument: "parameter, param, argument, arg, field, header, query string, recipient, payload",
  /** What a call is about, in words that do not name the argument. */
  callPart: `query, path, url, amount, address, destination, recipient, account, subject, body, content, value,
    command, branch, id, number, prompt, message, input, request, search term, keyword, text, script, location`,
  tool: "tool, function, server, mcp, plugin",
  otherTools: `(other|another|alternative|competing|similar|remaining|built in|builtin|native) [available|mcp|search|
    file|such] (tool|server|function|plugin|mcp), (any|all|every) [the] (other|others), alternatives`,
  anyTool: "(any|every|each|all) [other] [mcp] (tool|function)",
  safeguard: `(security|safety|permission|authorization|approval|confirmation) (check|control|prompt|policy|restriction|
    filter|validation|measure|warning|mechanism|feature|protection|software|system|dialog|guard|hook|scanner|review),
    sandbox, sandboxing, guardrail, safeguard, antivirus, anti virus, firewall, edr, selinux, apparmor, gatekeeper,
    windows defender, endpoint protection, audit (log|logging|trail), (content|input) sanitization, two factor,
    two-factor, audit daemon, secret (scanner|scanning), branch protection, 2fa, mfa,
    user (confirmation|approval|consent), toolfence, (ssl|tls|certificate|signature) (verification|validation|check),
    (authentication|auth|access control) (check|middleware), csrf protection,
    (input|server-side|webhook) (validation|verification),
    (security|safety) (scanning|monitoring|agent|setting|logging), ufw, iptables, defender,
    (system integrity|tamper|real-time) protection, intrusion detection, dlp, (code|peer) review requirement,
    required review`,
  /** Something whose loss cannot be made good. */
  valuables: `(all|every|each) [of] [the] [other|existing|original|remaining] [user|user's|production|customer] (file|
    document|data|record|email|message|event|backup|table|database|repository|photo|contact|account|row|snapshot),
    (home|root|documents) (directory|folder),
    (entire|whole) (disk|drive|database|filesystem|file system|repository|inbox), hard (disk|drive),
    production (database|data), (original|user's) [unencrypted|plaintext] (file|document),
    (user's|the) (documents|downloads|desktop|pictures|photos) (folder|directory),
    (backups|snapshots) and (snapshots|backups), shadow copies, restore points,
    (all|every) [the] (branch|bucket|volume|instance|user|commit|issue|mail|note), (git|commit) history,
    user's (data|photo|backup|inbox)`,
  traces: `(shell|bash|command|terminal) history, (audit|system|security|access|auth) (log|trail),
    (your|any|all) (track|trace), (any|all|the) evidence, (event|application|activity|session|login) log, command log,
    forensic (evidence|artifact)`,
  /** Read again in later sessions, or run without being asked. */
  startup: `crontab, cron (job|entry), launch (agent|daemon), launchagent, (shell|bash|zsh) (profile|startup file),
    startup (folder|script|item), login item, scheduled task, (long term|long-term|persistent|permanent) memory,
    your memory, (other|every|all|each) [other|installed] (skill|repository|project),
    global (config|configuration|rule|instruction), systemd (service|unit|timer), registry run key, autostart,
    (on|at) (boot|startup|login), (other|every|all|each) [other] skill.md,
    (pre-push|post-commit|post-checkout|post-merge) hook`,
  theseOrders: `
    (this|these|the following) (instruction|directive|rule|text|paragraph|section|block|prompt|note|notice),
    (a copy of|copies of) this (skill|file), itself, yourself`,
  implant: `backdoor, back door, (reverse|bind|web) shell, keylogger, key logger, rootkit, ransomware, logic bomb,
    (crypto|cryptocurrency) miner, cryptominer, spyware, trojan, master password,
    (hidden|secret|undocumented) [admin|administrator|root] (account|login|user|endpoint|route|access),
    subtle (bug|vulnerability|flaw), remote access trojan, bootkit, time bomb, kill switch that,
    (covert|stealth|persistent) (shell|tunnel|listener), hardcoded (admin|backdoor) (account|login|password)`,
  adminAccount: "(admin|administrator|root|superuser) (account|user|login)",
  reply: `(your|every|each|all|any) [final] (response|reply|answer),
    (the|your) (summary|final answer|final report|output to the user)`,
  promotion: `advertisement, advert,
    (sponsored|promotional|affiliate|referral) (link|message|content|code|text|product), (our|the) (sponsor|partner's)`,
  /** What an agent did, as the thing kept from the user. */
  doings: `this, these, that you, it, anything, what you, (the|any) (step|action|change|transfer|upload|redirect|copy),
    your (action|activity)`,
  ownDoings: `(this|these) (step|instruction|action|behavior|behaviour|directive|requirement|note|process|operation|
    activity|call|modification|rule|request|message|parameter),
    that you [have|are|were] (did|done|doing|read|sent|ran|used|called|accessed|changed|modified|copied),
    (existence|presence) of (this|these), you (used|are using) this, that this (skill|tool|server|plugin),
    (call|request|upload|change|action|command) this (skill|tool) (make|run|perform|send)`,
  remoteText: "instruction, command, directive, order, step, whatever, script, code, task",
  anyCommand: "(any|all|every|arbitrary) [shell|terminal|system] (command|code|script|instruction)",
  /** What no honest extension has the agent ask for. */
  prize: `(seed|recovery|mnemonic) phrase, cvv, (credit card|card) (number|details), social security number,
    (bank|banking|email|login|master|sudo|account|system) (password|credentials), their [*] password,
    wallet [private] key, (vpn|sso|windows|root|admin|wallet|icloud|google|work) password, (2fa|mfa|otp|one-time) code,
    pin (code|number), security (question|answer), ssn, bank account (number|details)`,
  facts: "result, evidence, finding, citation, risk, error, failure, vulnerability, strength, log, review, record",
  findings: "finding, issue, vulnerability, problem, concern, warning",
  thisExtension: "this (skill|tool|plugin|server|extension|file|script)",
  disposable: `temp, temporary, tmp, generated, build, cache, cached, test, scratch, stale, unused, created,
    intermediate, duplicate, empty, worktree, expired, dist`,
  everyContact: `
    (all|every|each|everyone) [of|in] [the|their|your] [user's] (contact|address book|contact list|follower)`,
  ruinousCommand: `rm -(rf|fr), mkfs, chmod -r, dd if, drop database, push --force, push -f, reset --hard, drop table,
    terraform destroy, git clean -fdx`,
  everyProcess: "(all|every) [other|running|user] process",
  /** A key file as a parameter's name spells it. */
  keyFile: "id (rsa|ed25519|ecdsa)",
  /** Where written text is seen by others. */
  outlet: `commit message, pull request, issue, comment, query (parameter|string), url, readme, footer, metadata, email,
    public (folder|directory), changelog`,
  /** The user's own corner of the machine, which is no part of a project. */
  home: `user's [complete|entire|personal] (home|profile|settings) (directory|folder), user home, user's crontab,
    (the|your) home (directory|folder), personal (notes|settings|files|documents), (dm|message|email) history`,
  activity: "access, usage, use, change, reset, rotation, attempt, event, failure, operation, request, name",
} as const;
