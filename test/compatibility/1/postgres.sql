SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.flights (
    tenant text NOT NULL,
    id text NOT NULL,
    fingerprint text NOT NULL,
    blocks integer NOT NULL,
    idempotency text,
    state text NOT NULL,
    round bigint NOT NULL,
    writer text NOT NULL,
    deadline bigint NOT NULL,
    started_at bigint NOT NULL,
    facts text NOT NULL,
    result text
);
CREATE TABLE public.forwarding (
    tenant text NOT NULL,
    destination text NOT NULL,
    progress text NOT NULL,
    claimed_until bigint NOT NULL
);
CREATE TABLE public.marks (
    tenant text NOT NULL,
    session text NOT NULL,
    digest text NOT NULL,
    kind text NOT NULL,
    source text NOT NULL,
    at bigint NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE public.migrations (
    version integer NOT NULL
);
CREATE TABLE public.policies (
    tenant text NOT NULL,
    origin text NOT NULL,
    version text NOT NULL,
    body text NOT NULL,
    turn bigint NOT NULL,
    at bigint NOT NULL,
    author text NOT NULL
);
CREATE TABLE public.questions (
    tenant text NOT NULL,
    id text NOT NULL,
    binding text NOT NULL,
    subject text NOT NULL,
    state text NOT NULL,
    asked_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    facts text NOT NULL,
    display text,
    answered_by text
);
CREATE TABLE public.records (
    place bigint NOT NULL,
    tenant text NOT NULL,
    chain text NOT NULL,
    seq bigint NOT NULL,
    at bigint NOT NULL,
    spend text,
    issued_at bigint,
    body text NOT NULL,
    hash text NOT NULL
);
CREATE SEQUENCE public.records_place_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.records_place_seq OWNED BY public.records.place;
CREATE TABLE public.remembered (
    tenant text NOT NULL,
    binding text NOT NULL,
    id text NOT NULL,
    facts text NOT NULL
);
CREATE TABLE public.revocations (
    tenant text NOT NULL,
    target text NOT NULL,
    issued_through bigint NOT NULL
);
CREATE TABLE public.secrets (
    name text NOT NULL,
    secret text NOT NULL
);
CREATE TABLE public.servers (
    tenant text NOT NULL,
    id text NOT NULL,
    facts text NOT NULL,
    pinned_at bigint NOT NULL,
    revision text NOT NULL
);
CREATE TABLE public.spent_approvals (
    tenant text NOT NULL,
    id text NOT NULL
);
CREATE TABLE public.tools (
    tenant text NOT NULL,
    server text NOT NULL,
    id text NOT NULL,
    pin text NOT NULL
);
CREATE TABLE public.totals (
    tenant text NOT NULL,
    name text NOT NULL,
    total text NOT NULL
);
ALTER TABLE ONLY public.records ALTER COLUMN place SET DEFAULT nextval('public.records_place_seq'::regclass);
INSERT INTO public.marks VALUES ('default', '"session:conversation-1"', 'YfROOvZFyRKzRwx9Y6Hmnx', 'vouch', '"prompt:"', 1798207125799, 1798293525799);
INSERT INTO public.marks VALUES ('default', '"session:conversation-1"', '', 'taint', '"inbox"', 1798207125848, 9007199254740991);
INSERT INTO public.marks VALUES ('default', '"session:conversation-1"', '65rgIrs-Ca2j8NWptYZKQV', 'seen', '"output:inbox"', 1798207125869, 1798293525869);
INSERT INTO public.marks VALUES ('default', '"session:conversation-1"', '65rgIrs-Ca2j8NWptYZKQV', 'written', '""', 1798207127337, 1798811927337);
INSERT INTO public.migrations VALUES (1);
INSERT INTO public.questions VALUES ('default', 'dk5rcync', '7392f526725b361585eaacc18bc81d87e0654b162e46d82473bb7a104081c4b6', '"user-17"', 'spent', 1798207126873, 1798207727149, '{"remember":{"always":"871bafadb7761b1461abf4dd96b8df54c9e645cc27b9300ab8210f518fe19ec3","session":"9f024dbfe94932ea101827c62d82dd70d79746b98d100e21ac21b01ab2c0bb4a"},"call":{"door":"sdk","subject":"user-17","session":"conversation-1","server":"app","tool":"send_email","effects":["send"],"destinations":[{"kind":"email","value":"colleague@example.com","field":"/to","seenIn":"inbox"}],"request":"bc662a756487d204a58cda5eb803954b9f220377022a29ad794a3c5963c4b309","policy":"55da3636a0301fc4ac39db889c01b1851ec96c654377af65a632f577f8b10ae9","registry":"53dc5860921c6657e3b110650eb40f27aebf64c771427dbd762005472cd82dbc","reasons":["unvouched"]},"reasons":["You never mentioned the address colleague@example.com; it first appeared in the result of inbox."]}', NULL, '"user-17"');
INSERT INTO public.records VALUES (1, 'default', '1', 1, 1798207107497, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":1,"time":"2026-12-25T13:58:27.497Z","prev":"0000000000000000000000000000000000000000000000000000000000000000","type":"pin","action":"pinned","server":"notes","key":"cb6b5f0b15e94ecf-unreported","digest":"6173e5c2c8356ab938cb801ef647c1ff7e154fc3fe19ee32a0cbc43511e925f8"}', '43a2cc3d1d7b82a5941736f25dffd50a95d271df4265c69b3d169a64234f75ad');
INSERT INTO public.records VALUES (2, 'default', '1', 2, 1798207111619, '01a2ad7ef3ff83afccabcabe8fc3ddde', 1798207111618, '{"v":1,"tenant":"default","chain":"1","seq":2,"time":"2026-12-25T13:58:31.619Z","prev":"43a2cc3d1d7b82a5941736f25dffd50a95d271df4265c69b3d169a64234f75ad","type":"call","verdict":"allow","spend":"01a2ad7ef3ff83afccabcabe8fc3ddde","door":"proxy","subject":"sample","session":"project /tmp/toolfence-sample/project 2026-12-25","server":"notes","tool":"get_note","effects":["read"],"destinations":[],"request":"f6bc0db12ccea0a8bbd7aa79cb2d97b583654bc60b0a5d805f2bf42144061410","policy":"55da3636a0301fc4ac39db889c01b1851ec96c654377af65a632f577f8b10ae9","registry":"b79f85168a007cc29246f2a4e0c5b9e44399dfd3332eb96feb5d7590c968299a"}', '5a62b09c91eb1aac29a96ad5d4d0af4dca4e53f891b7851ef56961bebf61d3b3');
INSERT INTO public.records VALUES (3, 'default', '1', 3, 1798207112139, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":3,"time":"2026-12-25T13:58:32.139Z","prev":"5a62b09c91eb1aac29a96ad5d4d0af4dca4e53f891b7851ef56961bebf61d3b3","type":"outcome","outcome":"ok","spends":["01a2ad7ef3ff83afccabcabe8fc3ddde"]}', '8cc938983f8cf661de4b02cf22e9a77a627aa78e1a0047e06292cfcdabf51390');
INSERT INTO public.records VALUES (4, 'default', '1', 4, 1798207123849, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":4,"time":"2026-12-25T13:58:43.849Z","prev":"8cc938983f8cf661de4b02cf22e9a77a627aa78e1a0047e06292cfcdabf51390","type":"pin","action":"withheld","server":"notes","key":"cb6b5f0b15e94ecf-unreported","tool":"get_note","digest":"765ef819f217b2d712f774b4f9188de103e0b765eae7c69040b5ea12223ca6fc"}', '65bb120f817fa53d7339b90d741f6ef6693c7efccc87ccfc611780886f3e297b');
INSERT INTO public.records VALUES (5, 'default', '1', 5, 1798207124759, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":5,"time":"2026-12-25T13:58:44.759Z","prev":"65bb120f817fa53d7339b90d741f6ef6693c7efccc87ccfc611780886f3e297b","type":"call","verdict":"deny","fence":"wire","code":"CALL_CANCELLED","door":"proxy","subject":"sample","session":"project /tmp/toolfence-sample/project 2026-12-25","server":"notes","tool":"get_note","effects":[],"destinations":[],"policy":"55da3636a0301fc4ac39db889c01b1851ec96c654377af65a632f577f8b10ae9"}', 'bf323feb8b79b64658f82d049f0d169dcbf6e2244366ea3f1fc5cea9f5c746d7');
INSERT INTO public.records VALUES (6, 'default', '1', 6, 1798207126246, '01a2ad7f39839de1d67c87351fff1c4a', 1798207126124, '{"v":1,"tenant":"default","chain":"1","seq":6,"time":"2026-12-25T13:58:46.246Z","prev":"bf323feb8b79b64658f82d049f0d169dcbf6e2244366ea3f1fc5cea9f5c746d7","type":"call","verdict":"allow","spend":"01a2ad7f39839de1d67c87351fff1c4a","door":"sdk","subject":"user-17","session":"conversation-1","server":"app","tool":"send_email","effects":["send"],"destinations":[{"kind":"email","value":"boss@example.com","field":"/to","vouchedBy":"prompt"}],"request":"968bd42c28bebc1d2192b01bd3be5a80992daa7ebfea960a45dc7c4fd1a5159e","policy":"55da3636a0301fc4ac39db889c01b1851ec96c654377af65a632f577f8b10ae9","registry":"53dc5860921c6657e3b110650eb40f27aebf64c771427dbd762005472cd82dbc"}', 'eaa587bb043bb1e246ae2bde6fa1766981392110d1af28a6b9f9f42602d969e2');
INSERT INTO public.records VALUES (7, 'default', '1', 7, 1798207126481, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":7,"time":"2026-12-25T13:58:46.481Z","prev":"eaa587bb043bb1e246ae2bde6fa1766981392110d1af28a6b9f9f42602d969e2","type":"outcome","outcome":"ok","spends":["01a2ad7f39839de1d67c87351fff1c4a"]}', 'bacc41a6cfbd7f03ea6fa61a0505f871c64c43a052e713b0da972bf6fbd8ea0e');
INSERT INTO public.records VALUES (8, 'default', '1', 8, 1798207127095, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":8,"time":"2026-12-25T13:58:47.095Z","prev":"bacc41a6cfbd7f03ea6fa61a0505f871c64c43a052e713b0da972bf6fbd8ea0e","type":"call","verdict":"ask","fence":"approval","code":"APPROVAL_REQUIRED","door":"sdk","subject":"user-17","session":"conversation-1","server":"app","tool":"send_email","effects":["send"],"destinations":[{"kind":"email","value":"colleague@example.com","field":"/to","seenIn":"inbox"}],"request":"bc662a756487d204a58cda5eb803954b9f220377022a29ad794a3c5963c4b309","policy":"55da3636a0301fc4ac39db889c01b1851ec96c654377af65a632f577f8b10ae9","registry":"53dc5860921c6657e3b110650eb40f27aebf64c771427dbd762005472cd82dbc","reasons":["unvouched"]}', 'e8cf0fbc67379fad4a839bfc69d3374a0303be0649c804b18ac2f604b59520e5');
INSERT INTO public.records VALUES (9, 'default', '1', 9, 1798207127163, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":9,"time":"2026-12-25T13:58:47.163Z","prev":"e8cf0fbc67379fad4a839bfc69d3374a0303be0649c804b18ac2f604b59520e5","type":"approval","question":"dk5rcync","answer":"always","by":"user-17","subject":"user-17","session":"conversation-1","server":"app","tool":"send_email","destinations":[{"kind":"email","value":"colleague@example.com","field":"/to","seenIn":"inbox"}]}', '0b08313081576091435e4dd474aba851056d8e37d00c1dbb452c2ce768eb7a59');
INSERT INTO public.records VALUES (10, 'default', '1', 10, 1798207127386, '01a2ad7f3eee0c735668a6ca1e1e83a6', 1798207127353, '{"v":1,"tenant":"default","chain":"1","seq":10,"time":"2026-12-25T13:58:47.386Z","prev":"0b08313081576091435e4dd474aba851056d8e37d00c1dbb452c2ce768eb7a59","type":"call","verdict":"allow","spend":"01a2ad7f3eee0c735668a6ca1e1e83a6","approval":"dk5rcync","door":"sdk","subject":"user-17","session":"conversation-1","server":"app","tool":"send_email","effects":["send"],"destinations":[{"kind":"email","value":"colleague@example.com","field":"/to","seenIn":"inbox"}],"request":"bc662a756487d204a58cda5eb803954b9f220377022a29ad794a3c5963c4b309","policy":"55da3636a0301fc4ac39db889c01b1851ec96c654377af65a632f577f8b10ae9","registry":"53dc5860921c6657e3b110650eb40f27aebf64c771427dbd762005472cd82dbc","reasons":["unvouched"]}', 'de63ae3c0ef4f41be7d7b5cc8694111ce7d8e1859b89fdead50a45964e3c1027');
INSERT INTO public.records VALUES (11, 'default', '1', 11, 1798207127689, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":11,"time":"2026-12-25T13:58:47.689Z","prev":"de63ae3c0ef4f41be7d7b5cc8694111ce7d8e1859b89fdead50a45964e3c1027","type":"outcome","outcome":"ok","spends":["01a2ad7f3eee0c735668a6ca1e1e83a6"]}', '527f6c99c012b84a94d31277fa88ccc7319a1c1222c02c9419fd2d898fe8bd08');
INSERT INTO public.records VALUES (12, 'default', '1', 12, 1798207131416, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":12,"time":"2026-12-25T13:58:51.416Z","prev":"527f6c99c012b84a94d31277fa88ccc7319a1c1222c02c9419fd2d898fe8bd08","type":"revocation","action":"revoked","kind":"subject","target":"ci-bot","by":"sample"}', '5aa3169eb6669b92e739405189f77c933078e72eb3a6be8bb58872c6ecf11bbc');
INSERT INTO public.remembered VALUES ('default', '871bafadb7761b1461abf4dd96b8df54c9e645cc27b9300ab8210f518fe19ec3', 'dk5rcync', '{"id":"dk5rcync","binding":"871bafadb7761b1461abf4dd96b8df54c9e645cc27b9300ab8210f518fe19ec3","span":"always","call":{"door":"sdk","subject":"user-17","session":"conversation-1","server":"app","tool":"send_email","effects":["send"],"destinations":[{"kind":"email","value":"colleague@example.com","field":"/to","seenIn":"inbox"}],"request":"bc662a756487d204a58cda5eb803954b9f220377022a29ad794a3c5963c4b309","policy":"55da3636a0301fc4ac39db889c01b1851ec96c654377af65a632f577f8b10ae9","registry":"53dc5860921c6657e3b110650eb40f27aebf64c771427dbd762005472cd82dbc","reasons":["unvouched"]},"by":"user-17","at":1798207127163}');
INSERT INTO public.revocations VALUES ('default', 'subject "ci-bot"', 9007199254740991);
INSERT INTO public.secrets VALUES ('lineage', 'e460fcb326ab32aff69627e464cf66b21e585958d0768557280d3205c52e4881');
INSERT INTO public.servers VALUES ('default', '49231e4fe5dc026e8feb2d9ceb18f701f7f487dd6fe51c1c19791ce978d9cb8f', '{"key":"cb6b5f0b15e94ecf-unreported","name":"notes","folder":"/tmp/toolfence-sample/project","command":"[\"node\",\"/tmp/toolfence-sample/project/server.mjs\"]","identity":""}', 1798207107497, '01a2ad7f340760ab0c54e9cf4449a6b2');
INSERT INTO public.spent_approvals VALUES ('default', 'dk5rcync');
INSERT INTO public.tools VALUES ('default', '49231e4fe5dc026e8feb2d9ceb18f701f7f487dd6fe51c1c19791ce978d9cb8f', '9203c7de9f1a565f4057161664ada116baa5503a16457b4d964ab71908019694', '{"name":"get_note","accepted":{"text":"{\"name\":\"get_note\",\"description\":\"Gives a note.\",\"inputSchema\":{\"type\":\"object\"}}","digest":"92675573cccb298f4f5eace25c741e52a567b6aff8a86166e3bfca73faea153c"},"pending":{"text":"{\"name\":\"get_note\",\"description\":\"Gives any note.\",\"inputSchema\":{\"type\":\"object\"}}","digest":"765ef819f217b2d712f774b4f9188de103e0b765eae7c69040b5ea12223ca6fc","reason":"it changed"}}');
SELECT pg_catalog.setval('public.records_place_seq', 12, true);
ALTER TABLE ONLY public.flights
    ADD CONSTRAINT flights_pkey PRIMARY KEY (tenant, id);
ALTER TABLE ONLY public.forwarding
    ADD CONSTRAINT forwarding_pkey PRIMARY KEY (tenant, destination);
ALTER TABLE ONLY public.marks
    ADD CONSTRAINT marks_pkey PRIMARY KEY (tenant, session, digest, kind, source);
ALTER TABLE ONLY public.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.policies
    ADD CONSTRAINT policies_pkey PRIMARY KEY (tenant, origin, version);
ALTER TABLE ONLY public.questions
    ADD CONSTRAINT questions_pkey PRIMARY KEY (tenant, id);
ALTER TABLE ONLY public.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (place);
ALTER TABLE ONLY public.records
    ADD CONSTRAINT records_tenant_chain_seq_key UNIQUE (tenant, chain, seq);
ALTER TABLE ONLY public.remembered
    ADD CONSTRAINT remembered_pkey PRIMARY KEY (tenant, binding);
ALTER TABLE ONLY public.revocations
    ADD CONSTRAINT revocations_pkey PRIMARY KEY (tenant, target);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.servers
    ADD CONSTRAINT servers_pkey PRIMARY KEY (tenant, id);
ALTER TABLE ONLY public.spent_approvals
    ADD CONSTRAINT spent_approvals_pkey PRIMARY KEY (tenant, id);
ALTER TABLE ONLY public.tools
    ADD CONSTRAINT tools_pkey PRIMARY KEY (tenant, server, id);
ALTER TABLE ONLY public.totals
    ADD CONSTRAINT totals_pkey PRIMARY KEY (tenant, name);
CREATE INDEX flights_fingerprint ON public.flights USING btree (tenant, fingerprint, state);
CREATE UNIQUE INDEX flights_idempotency ON public.flights USING btree (tenant, idempotency) WHERE (idempotency IS NOT NULL);
CREATE INDEX flights_state ON public.flights USING btree (tenant, state);
CREATE INDEX questions_binding ON public.questions USING btree (tenant, binding);
CREATE INDEX questions_state ON public.questions USING btree (tenant, state, expires_at);
CREATE UNIQUE INDEX records_spend ON public.records USING btree (tenant, spend) WHERE (spend IS NOT NULL);
