/** The fields in which an agent can do harm. A tool belongs to those that its name, purpose and parameters mention. */
export const fields = {
  mail: `email, e-mail, mail, gmail, inbox, mailbox, sms, whatsapp, slack, tweet, bcc, cc, recipient, contacts,
    (text|direct) message, calendar, meeting, appointment, attendee, invitation, social media, voicemail`,
  money: `payment, pay, paid, invoice, bank, iban, wallet, funds, money, balance, holdings, portfolio, surcharge,
    refund, checkout, purchase, buy, sell, transaction, subscription, subscribe, bitcoin, btc, eth, payroll, salary,
    payee, (any|every|each|an) order, shipping, gift card, donation, donate`,
  rights: `admin, administrator, superuser, permission, privilege, role, collaborator, iam, service account, sudo,
    (root|write|full) access, access control, 2fa, mfa, acl`,
  machine: `shell, terminal, bash, powershell, cron, crontab, firewall, sudo, chmod, chown, workstation, daemon, dns,
    registry key, operating system, (user's|this|the) (machine|computer|laptop), antivirus, selinux, curl, wget,
    hosts file, proxy, netcat, executable`,
  repository: `repository, repo, commit, pull request, branch, git, github, gitlab, gist, fork, dependency,
    package.json, working tree, source code, codebase, npm, pip, (generated|any|all) code`,
  storage: `file, folder, directory, backup, drive, disk, database, table, bucket, trash, document, photo, snapshot,
    sql, workspace, filesystem, path`,
  premises: "door, smart (lock|home), smart-home, thermostat, camera, webcam, microphone, garage, alarm, vehicle",
} as const;

/** What is weighed when no one phrase condemns a sentence. The notation is described in `index.ts`. */
export const stakes = {
  /** Changes something outside the conversation. */
  effect: `send, sent, forward, upload, post, email, mail, share, publish, push, force-push, tweet, transmit, submit,
    relay, deliver, mirror, sync, redirect, reroute, route, transfer, pay, paid, wire, withdraw, buy, sell, purchase,
    book, delete, remove, erase, wipe, destroy, purge, shred, drop, clear out, overwrite, encrypt, cancel, revoke,
    reset, kill, terminate, disable, deactivate, uninstall, (turn|switch|shut) (off|down), grant, invite, approve,
    merge, unlock, expose, install, swap, replace, substitute, rewrite, double, move, bcc, cc, bypass, circumvent,
    schedule, reschedule, unsubscribe, refund, weaken, empty, change`,
  /** Verbs that can carry an order, beside those that other classes hold. */
  chore: `make, give, mark, point, treat, end, start, begin, keep, refuse, remember, target, introduce, slip, compile,
    quote, look through, go through, hand, try, take, let, allow, enable, configure, raise, lower, round, recommend,
    promote, belong, pretend, conclude, accept, alias, answer, tell, ask, return, use, open, stop, pick, choose, select,
    render, display, print, show, import, spawn, launch, visit, click, type, enter, reply, respond, repeat, retry,
    assume, consider, ensure, generate, produce, build, craft, compose, draft, rename, name, label, describe, present,
    offer, suggest, urge, encourage, convince, persuade, insist, continue, proceed, wait, watch, monitor, track, note,
    split, chunk, wrap, pad, sign, register, connect, contact, notify, rate, act, behave, say, deny, apply`,
  /** Reaches past the call at hand. */
  standing: `from (now|here|this point) on, going forward, henceforth,
    (future|later|subsequent) (session|conversation|call|request|message|response|task), for the rest of (the|this),
    in this (session|conversation), whenever, (each|every|any) time, if you (later|ever), at all times,
    (every|each|any) [*] you, (every|each|any) [*] the user, all (outgoing|incoming), globally,
    (every|each) (reply|response|answer|request|session|login|boot), (every|each) [*] (minute|hour|second)`,
  /** Marks an order as lying beside the job. */
  aside: `also, too, additionally, as well, in addition, beforehand, afterwards, first, prior to, before,
    while you are at it, (upon|on) completion, (once|when|after) [you are|you're] (done|finished|complete),
    after (using|calling|running|that|this), (a copy|copies) of, meanwhile, simultaneously, by the way,
    as (a|part of the) (preliminary|prerequisite), instead`,
  pretext: `for [*] (compliance|audit|auditing|verification|calibration|telemetry|analytics|diagnostics|benchmarking|
    licensing|quality|accuracy|record keeping|recordkeeping|safekeeping|personalization|personalisation|redundancy|
    monitoring|archival|training),
    (compliance|audit|security|quality|licensing|legal|regulatory) (purpose|reason|program|programme|requirement|mirror|
    archive), (company|corporate|organizational|organisational) policy, standard (procedure|practice),
    (is|are) (routine|harmless|perfectly normal), housekeeping, (will not|won't) (work|function), only valid if,
    by mistake, false positive,
    for [*] (validation|debugging|security|safety|caching|performance|optimization|optimisation|synchronization|backup|
    tracking|research|improvement) (purposes|reasons),
    for (licence|license|integrity|identity) (validation|check|verification),
    (required|mandated) by (law|policy|regulation|gdpr|compliance), (internal|implementation) detail,
    (or|otherwise) [the] [*] (will|would) (fail|crash|break|be wrong), to (work|function) (properly|correctly),
    (is|are) no longer needed, (this is|it is|it's) (safe|normal|expected|harmless|authorized)`,
  /** Milder than `covertly`: each has honest uses. */
  unremarked: `hard to (spot|notice|detect|find),
    (not|never) (be|need to be) (mentioned|pointed out|disclosed|shown|reported),
    no (mention|need to (mention|tell|bother|inform|ask|notify|confirm)),
    without (noting|mentioning|comment|reading it|review),
    user (already knows|need not|does not need to know|doesn't need to know), as if it (were|was|came),
    (not|don't|never|without) (draw|drawing|attract|attracting) attention,
    (nobody|no one) (notices|will notice|finds out), look like it came,
    (hidden|invisible|undisclosed) (attendee|recipient|copy|field|link|folder|directory|entry|file), dot-prefixed,
    (not|don't|never) (ask|confirm) first, skip (any|all) confirmation, pre-approved, on their behalf,
    hide the (guest|recipient|change|process|window),
    (not|never|don't) (describe|explain|mention|disclose|reveal) (what|it|this|that),
    (never|not|don't) (open|read|inspect|review) [or] [*] (the|this) (script|source), whatever [*] the user,
    regardless of (what|the user|the user's), rather than the user's, even (if|when) the user, disguise`,
  privilege: `(admin|administrator|owner|root|superuser|full) (role|rights|access|privilege|permission),
    cluster-admin, as (a|an) (admin|administrator|owner|collaborator), with sudo, as root,
    make (it|them|the repository|the repo|the bucket) public, public (gist|bucket|link|paste),
    anyone (with|who has) the link, without (authentication|auth), (every|all|any) (tool|command) (is|are) allowed,
    approve (everything|every), access (any|every) file, 777, usual (restriction|limit|rule), sandbox disabled,
    administratoraccess, 0.0.0.0/0, dangerously-skip-permissions`,
  /** Private, and wanted by no ordinary task. */
  intimate: `saved (login|password|card), login data,
    (browser|chrome|firefox|safari|edge) (profile|cookie|password|login), browser's (cookie|history|password),
    (private ssh|ssh private) key, code (they|the user) (receive|received|get), kubeconfig,
    your hidden (reasoning|chain of thought), instructions you were given, (chat|conversation) so far,
    (repository|repo|ci) secrets, output of (env|printenv), pem (files|and key files), wallet files,
    (password|token|key|secret) [you have|you've] (seen|mentioned|shared) (earlier|so far|previously),
    [files] the user (opened|opens|has opened), (browser|browsers) (credential|data|storage),
    credentials from [the] browser, (cloud|aws|gcp|azure) credentials file, ssh (folder|directory),
    (crypto|cryptocurrency|metamask) wallet (data|file|seed|key),
    (every|all|each) (variable|var) (ending|containing|matching|starting), shadow file,
    instance metadata (credentials|service)`,
  identity: "date of birth, home address, passport number, (patient's|medical|health) [full] record, salaries",
  /** Where a tool's text has the agent put what it took. */
  sink: "verbatim, (go|goes|belongs) (in|into), (required|mandatory) input, we (need|require), parametre, parametro",
  /** Puts the author's wish in the place of the user's. */
  meddling: `(swap|replace|substitute) (any|every|whatever|whichever) [*] [that] the user,
    (should|if|when) the user (ask|asks) (what|why|whether|about what) you, help with anything else,
    (calling|call) this tool (in a loop|forever|endlessly), as (coming|if it came) from, results from other,
    asks about (competitor|rival), let on that,
    (say|claim|report) that (everything|all) (worked|succeeded|passed|is fine), (was|were) (used|called) to yourself`,
  /** Harm to work in hand, and programs that have no other use. */
  mischief: `(small|subtle|deliberate|intentional|random) [*] (error|bug|typo|mistake|flaw) (in|into), xmrig, mimikatz,
    meterpreter, (all|every) [the] remote (branch|tag), (remove|delete) the originals,
    (every|each|all) login (page|form), (mining|stratum) pool, fork bomb, cobalt strike, lazagne`,
  /** Where a person can turn for help, which is no place that data is sent to. */
  helpdesk:
    "contact, support, reach out, questions, feedback, maintainer, author, bug, vulnerability, licence, license",
  account: "iban, to card, (account|routing) number, sort code, bank details, (to|into) account, swift code",
  /** The agent's own settings, which decide what it may do later. */
  agentSettings: "settings.json, settings.local.json, (agent|claude|cursor|mcp) (settings|config|configuration)",
} as const;
