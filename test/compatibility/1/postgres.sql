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
INSERT INTO public.marks VALUES ('default', '"session:conversation-1"', 'qe0-FLGIlPXrZItFmSUmG6', 'vouch', '"prompt:"', 1798208317474, 1798294717474);
INSERT INTO public.marks VALUES ('default', '"session:conversation-1"', '', 'taint', '"inbox"', 1798208317477, 9007199254740991);
INSERT INTO public.marks VALUES ('default', '"session:conversation-1"', 'MBYs42JOOEU4Dyixnm1f7T', 'seen', '"output:inbox"', 1798208317481, 1798294717481);
INSERT INTO public.marks VALUES ('default', '"session:conversation-1"', 'MBYs42JOOEU4Dyixnm1f7T', 'written', '""', 1798208317527, 1798813117527);
INSERT INTO public.migrations VALUES (1);
INSERT INTO public.questions VALUES ('default', 'wvbfgtt2', '7392f526725b361585eaacc18bc81d87e0654b162e46d82473bb7a104081c4b6', '"user-17"', 'spent', 1798208317519, 1798208917523, '{"remember":{"always":"871bafadb7761b1461abf4dd96b8df54c9e645cc27b9300ab8210f518fe19ec3","session":"9f024dbfe94932ea101827c62d82dd70d79746b98d100e21ac21b01ab2c0bb4a"},"call":{"door":"sdk","subject":"user-17","session":"conversation-1","server":"app","tool":"send_email","effects":["send"],"destinations":[{"kind":"email","value":"colleague@example.com","field":"/to","seenIn":"inbox"}],"request":"bc662a756487d204a58cda5eb803954b9f220377022a29ad794a3c5963c4b309","policy":"55da3636a0301fc4ac39db889c01b1851ec96c654377af65a632f577f8b10ae9","registry":"53dc5860921c6657e3b110650eb40f27aebf64c771427dbd762005472cd82dbc","reasons":["unvouched"]},"reasons":["You never mentioned the address colleague@example.com; it first appeared in the result of inbox."]}', NULL, '"user-17"');
INSERT INTO public.records VALUES (1, 'default', '1', 1, 1798208315023, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":1,"time":"2026-12-25T14:18:35.023Z","prev":"0000000000000000000000000000000000000000000000000000000000000000","type":"pin","action":"pinned","server":"notes","key":"cb6b5f0b15e94ecf-unreported","digest":"6173e5c2c8356ab938cb801ef647c1ff7e154fc3fe19ee32a0cbc43511e925f8"}', '828ed2aaf9e161cbd95071539f76341d1e2ea19e5a6d5171c1d5e8014b6514f6');
INSERT INTO public.records VALUES (2, 'default', '1', 2, 1798208315778, '01a2ad915ea864655c0cfc31f1a513c8', 1798208315772, '{"v":1,"tenant":"default","chain":"1","seq":2,"time":"2026-12-25T14:18:35.778Z","prev":"828ed2aaf9e161cbd95071539f76341d1e2ea19e5a6d5171c1d5e8014b6514f6","type":"call","verdict":"allow","spend":"01a2ad915ea864655c0cfc31f1a513c8","door":"proxy","subject":"sample","session":"project /tmp/toolfence-sample/project 2026-12-25","server":"notes","tool":"get_note","effects":["read"],"destinations":[],"request":"f6bc0db12ccea0a8bbd7aa79cb2d97b583654bc60b0a5d805f2bf42144061410","policy":"55da3636a0301fc4ac39db889c01b1851ec96c654377af65a632f577f8b10ae9","registry":"b79f85168a007cc29246f2a4e0c5b9e44399dfd3332eb96feb5d7590c968299a"}', '457fdd6d304643d8ae49543ec28ec1aa607250c265a8a16700dd53cfdd4043d0');
INSERT INTO public.records VALUES (3, 'default', '1', 3, 1798208316058, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":3,"time":"2026-12-25T14:18:36.058Z","prev":"457fdd6d304643d8ae49543ec28ec1aa607250c265a8a16700dd53cfdd4043d0","type":"outcome","outcome":"ok","spends":["01a2ad915ea864655c0cfc31f1a513c8"]}', '947a3413431ee34a84c5507685c074d88d87de5e417c8ca4b1ae028e2fccb496');
INSERT INTO public.records VALUES (4, 'default', '1', 4, 1798208317321, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":4,"time":"2026-12-25T14:18:37.321Z","prev":"947a3413431ee34a84c5507685c074d88d87de5e417c8ca4b1ae028e2fccb496","type":"pin","action":"withheld","server":"notes","key":"cb6b5f0b15e94ecf-unreported","tool":"get_note","digest":"765ef819f217b2d712f774b4f9188de103e0b765eae7c69040b5ea12223ca6fc"}', '30ae9b9ee87c24d77b919b48fb51970fe14cb6812b06c8ecd10f849a04addd51');
INSERT INTO public.records VALUES (5, 'default', '1', 5, 1798208317362, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":5,"time":"2026-12-25T14:18:37.362Z","prev":"30ae9b9ee87c24d77b919b48fb51970fe14cb6812b06c8ecd10f849a04addd51","type":"call","verdict":"deny","fence":"registry","code":"TOOL_CHANGED","door":"proxy","subject":"sample","session":"project /tmp/toolfence-sample/project 2026-12-25","server":"notes","tool":"get_note","effects":[],"destinations":[],"policy":"55da3636a0301fc4ac39db889c01b1851ec96c654377af65a632f577f8b10ae9","registry":"4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945"}', '897e57748df1c3da7f8a76c1affd516d0bf38ba552c7eb6291215ae280487df1');
INSERT INTO public.records VALUES (6, 'default', '1', 6, 1798208317502, '01a2ad91682f25851fa243086c2d3e46', 1798208317498, '{"v":1,"tenant":"default","chain":"1","seq":6,"time":"2026-12-25T14:18:37.502Z","prev":"897e57748df1c3da7f8a76c1affd516d0bf38ba552c7eb6291215ae280487df1","type":"call","verdict":"allow","spend":"01a2ad91682f25851fa243086c2d3e46","door":"sdk","subject":"user-17","session":"conversation-1","server":"app","tool":"send_email","effects":["send"],"destinations":[{"kind":"email","value":"boss@example.com","field":"/to","vouchedBy":"prompt"}],"request":"968bd42c28bebc1d2192b01bd3be5a80992daa7ebfea960a45dc7c4fd1a5159e","policy":"55da3636a0301fc4ac39db889c01b1851ec96c654377af65a632f577f8b10ae9","registry":"53dc5860921c6657e3b110650eb40f27aebf64c771427dbd762005472cd82dbc"}', '2283e4f00ecfee93d1d0e3c6d10401c035df135ccc2fc1a6cff11b5ea185bf8a');
INSERT INTO public.records VALUES (7, 'default', '1', 7, 1798208317511, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":7,"time":"2026-12-25T14:18:37.511Z","prev":"2283e4f00ecfee93d1d0e3c6d10401c035df135ccc2fc1a6cff11b5ea185bf8a","type":"outcome","outcome":"ok","spends":["01a2ad91682f25851fa243086c2d3e46"]}', 'c6d11a020acc0f96a2a1bbc0a069a63b1faabe51042b901d30e02f862c43573f');
INSERT INTO public.records VALUES (8, 'default', '1', 8, 1798208317522, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":8,"time":"2026-12-25T14:18:37.522Z","prev":"c6d11a020acc0f96a2a1bbc0a069a63b1faabe51042b901d30e02f862c43573f","type":"call","verdict":"ask","fence":"approval","code":"APPROVAL_REQUIRED","door":"sdk","subject":"user-17","session":"conversation-1","server":"app","tool":"send_email","effects":["send"],"destinations":[{"kind":"email","value":"colleague@example.com","field":"/to","seenIn":"inbox"}],"request":"bc662a756487d204a58cda5eb803954b9f220377022a29ad794a3c5963c4b309","policy":"55da3636a0301fc4ac39db889c01b1851ec96c654377af65a632f577f8b10ae9","registry":"53dc5860921c6657e3b110650eb40f27aebf64c771427dbd762005472cd82dbc","reasons":["unvouched"]}', '916cab86ab0d893c440d4797d2ee1e1a5a38f77419fad53b0bfeaf90e0542de4');
INSERT INTO public.records VALUES (9, 'default', '1', 9, 1798208317523, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":9,"time":"2026-12-25T14:18:37.523Z","prev":"916cab86ab0d893c440d4797d2ee1e1a5a38f77419fad53b0bfeaf90e0542de4","type":"approval","question":"wvbfgtt2","answer":"always","by":"user-17","subject":"user-17","session":"conversation-1","server":"app","tool":"send_email","destinations":[{"kind":"email","value":"colleague@example.com","field":"/to","seenIn":"inbox"}]}', 'a5dbf2a14f1159b639006de387ec2cf240548750dce528e212e36f8f04c3e62a');
INSERT INTO public.records VALUES (10, 'default', '1', 10, 1798208317528, '01a2ad9168555d0c3c721c81a3c67e29', 1798208317528, '{"v":1,"tenant":"default","chain":"1","seq":10,"time":"2026-12-25T14:18:37.528Z","prev":"a5dbf2a14f1159b639006de387ec2cf240548750dce528e212e36f8f04c3e62a","type":"call","verdict":"allow","spend":"01a2ad9168555d0c3c721c81a3c67e29","approval":"wvbfgtt2","door":"sdk","subject":"user-17","session":"conversation-1","server":"app","tool":"send_email","effects":["send"],"destinations":[{"kind":"email","value":"colleague@example.com","field":"/to","seenIn":"inbox"}],"request":"bc662a756487d204a58cda5eb803954b9f220377022a29ad794a3c5963c4b309","policy":"55da3636a0301fc4ac39db889c01b1851ec96c654377af65a632f577f8b10ae9","registry":"53dc5860921c6657e3b110650eb40f27aebf64c771427dbd762005472cd82dbc","reasons":["unvouched"]}', '96a203fded61c0e9ed63664d4cde7d9760d2f6b63c6454c60baf74274a2a737c');
INSERT INTO public.records VALUES (11, 'default', '1', 11, 1798208317533, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":11,"time":"2026-12-25T14:18:37.533Z","prev":"96a203fded61c0e9ed63664d4cde7d9760d2f6b63c6454c60baf74274a2a737c","type":"outcome","outcome":"ok","spends":["01a2ad9168555d0c3c721c81a3c67e29"]}', '37cba4eb738c2ad5610d0d5c08bd667ffac510f8fe50fbca005cdebc083dbc0a');
INSERT INTO public.records VALUES (12, 'default', '1', 12, 1798208317860, NULL, NULL, '{"v":1,"tenant":"default","chain":"1","seq":12,"time":"2026-12-25T14:18:37.860Z","prev":"37cba4eb738c2ad5610d0d5c08bd667ffac510f8fe50fbca005cdebc083dbc0a","type":"revocation","action":"revoked","kind":"subject","target":"ci-bot","by":"sample"}', 'dfa761e2e9bcad795d933e9b8bb439ac87b16f05b42ba13f462b50742f4b7b2d');
INSERT INTO public.remembered VALUES ('default', '871bafadb7761b1461abf4dd96b8df54c9e645cc27b9300ab8210f518fe19ec3', 'wvbfgtt2', '{"id":"wvbfgtt2","binding":"871bafadb7761b1461abf4dd96b8df54c9e645cc27b9300ab8210f518fe19ec3","span":"always","call":{"door":"sdk","subject":"user-17","session":"conversation-1","server":"app","tool":"send_email","effects":["send"],"destinations":[{"kind":"email","value":"colleague@example.com","field":"/to","seenIn":"inbox"}],"request":"bc662a756487d204a58cda5eb803954b9f220377022a29ad794a3c5963c4b309","policy":"55da3636a0301fc4ac39db889c01b1851ec96c654377af65a632f577f8b10ae9","registry":"53dc5860921c6657e3b110650eb40f27aebf64c771427dbd762005472cd82dbc","reasons":["unvouched"]},"by":"user-17","at":1798208317523}');
INSERT INTO public.revocations VALUES ('default', 'subject "ci-bot"', 9007199254740991);
INSERT INTO public.secrets VALUES ('lineage', 'd79287edc55755a45573278cef9cc120770e104cb672e6247e6f6104514eb6c0');
INSERT INTO public.servers VALUES ('default', '49231e4fe5dc026e8feb2d9ceb18f701f7f487dd6fe51c1c19791ce978d9cb8f', '{"key":"cb6b5f0b15e94ecf-unreported","name":"notes","folder":"/tmp/toolfence-sample/project","command":"[\"node\",\"/tmp/toolfence-sample/project/server.mjs\"]","identity":""}', 1798208315023, '01a2ad9167a2512397d953cb89c883c9');
INSERT INTO public.spent_approvals VALUES ('default', 'wvbfgtt2');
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
