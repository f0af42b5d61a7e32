-- A dump of the store that farhail 0.1.0 (commit 69c5705) left when it was killed. Never edit it.
BEGIN TRANSACTION;
CREATE TABLE accounts (
    id TEXT PRIMARY KEY,
    first_used INTEGER NOT NULL,
    cursor TEXT, -- the channel's own
    paused_until INTEGER,
    failures INTEGER NOT NULL DEFAULT 0,
    problem TEXT,
    rival_seen_at INTEGER
) STRICT;
INSERT INTO "accounts" VALUES('telegram:04e2614f68b4e7464d52d5d98b4e3306',1798896011027,NULL,1798896016187,1,'Telegram said “Too Many Requests: retry after 5”.',NULL);
CREATE TABLE agents (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    destinations TEXT, -- JSON [Destination]; NULL for those of the hub's own settings
    seen_at INTEGER NOT NULL
) STRICT;
INSERT INTO "agents" VALUES('conversation:one','alpha',NULL,1798896011032);
INSERT INTO "agents" VALUES('conversation:two','beta','[{"place":{"account":"telegram:04e2614f68b4e7464d52d5d98b4e3306","chat":"1003"},"after":{"secs":0,"nanos":0}}]',1798896011131);
INSERT INTO "agents" VALUES('ci/script','script · ci',NULL,1798896011179);
CREATE TABLE choosers (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    held TEXT NOT NULL, -- JSON Reply
    options TEXT NOT NULL, -- JSON [Target]
    open_until INTEGER NOT NULL,
    ending TEXT
) STRICT;
CREATE TABLE copies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    account TEXT NOT NULL,
    chat TEXT NOT NULL,
    thread TEXT,
    nonce TEXT NOT NULL UNIQUE,
    track TEXT NOT NULL,
    state TEXT NOT NULL,
    delivered INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,
    due_at INTEGER,
    failures INTEGER NOT NULL DEFAULT 0,
    problem TEXT,
    ticked TEXT NOT NULL DEFAULT '[]', -- JSON [index]
    reply_to TEXT
) STRICT;
INSERT INTO "copies" VALUES(1,1,'telegram:04e2614f68b4e7464d52d5d98b4e3306','1001','1','9WsdBhBnNlXnR9hkeBPfpR','text','sent',1,1,1798896011057,0,NULL,'[]',NULL);
INSERT INTO "copies" VALUES(2,2,'telegram:04e2614f68b4e7464d52d5d98b4e3306','1001','1','vcbnPSAyse6QMNjYcJtEdM','text','sent',1,0,1798896011070,0,NULL,'[]',NULL);
INSERT INTO "copies" VALUES(3,3,'telegram:04e2614f68b4e7464d52d5d98b4e3306','1001','1','SUnZaWNr01cCh0qtMh81oz','text','queued',1,2,1798896013922,0,NULL,'[]',NULL);
INSERT INTO "copies" VALUES(4,4,'telegram:04e2614f68b4e7464d52d5d98b4e3306','1001','1','zVlOHpnnMhROp76lnwLiK7','text','sent',1,0,1798896011114,0,NULL,'[]','6');
INSERT INTO "copies" VALUES(5,5,'telegram:04e2614f68b4e7464d52d5d98b4e3306','1003','1','FbK1PG4g0TPL8eV3vwPzja','text','sent',1,1,1798896011133,0,NULL,'[]',NULL);
INSERT INTO "copies" VALUES(6,6,'telegram:04e2614f68b4e7464d52d5d98b4e3306','1001','8','XATSeVt9HkfDXfr33CfOmZ','files','queued',0,0,1798896011179,0,'Telegram said “Too Many Requests: retry after 5”.','[]',NULL);
CREATE TABLE files (
    id TEXT PRIMARY KEY,
    message INTEGER REFERENCES messages ON DELETE SET NULL,
    created_at INTEGER NOT NULL,
    attachment TEXT NOT NULL -- JSON Attachment
) STRICT;
INSERT INTO "files" VALUES('report0123456789',6,1798896011176,'{"id":"report0123456789","name":"report.txt","mimeType":"text/plain","size":9,"digest":"f7836fc939dae4efbe9dce99c5057d28"}');
CREATE TABLE fronts (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL REFERENCES agents,
    reads_inbox INTEGER NOT NULL,
    since INTEGER NOT NULL,
    lease_until INTEGER -- NULL while its connection is open
) STRICT;
INSERT INTO "fronts" VALUES('RIamEnYWCfl0jXtFvmMF1k','conversation:two',1,1798896011131,NULL);
CREATE TABLE heard (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account TEXT NOT NULL, -- empty for what was typed at this machine
    event TEXT,
    chat TEXT,
    post TEXT,
    at INTEGER NOT NULL,
    fate TEXT NOT NULL, -- JSON Fate
    reply TEXT NOT NULL, -- JSON Reply
    UNIQUE (account, event)
) STRICT;
INSERT INTO "heard" VALUES(1,'telegram:04e2614f68b4e7464d52d5d98b4e3306','500001:90001','1001','2',1798896011057,'{"answered":{"code":"m9te","agent":{"id":"conversation:one","name":"alpha"}}}','{"text":"v2","files":[],"from":{"id":"1001","name":"Ada"},"at":"2027-01-02T13:20:11.057Z","origin":{"place":{"account":"telegram:04e2614f68b4e7464d52d5d98b4e3306","chat":"1001"},"thread":"1","post":"2"},"medium":"text","detail":null}');
INSERT INTO "heard" VALUES(2,'telegram:04e2614f68b4e7464d52d5d98b4e3306','500002:5','1001','5',1798896011112,'{"inbox":{"id":"conversation:one","name":"alpha"}}','{"text":"also update the docs","files":[],"from":{"id":"1001","name":"Ada"},"at":"2027-01-02T13:20:11.112Z","origin":{"place":{"account":"telegram:04e2614f68b4e7464d52d5d98b4e3306","chat":"1001"},"thread":"1","post":"5"},"medium":"text","detail":{"updateId":500002,"kind":"message","chatId":"1001","messageId":5,"date":1798896011,"from":"Ada","photo":null}}');
INSERT INTO "heard" VALUES(3,'telegram:04e2614f68b4e7464d52d5d98b4e3306','500003:6','1001','6',1798896011112,'{"inbox":{"id":"conversation:one","name":"alpha"}}','{"text":"and the changelog","files":[],"from":{"id":"1001","name":"Ada"},"at":"2027-01-02T13:20:11.112Z","origin":{"place":{"account":"telegram:04e2614f68b4e7464d52d5d98b4e3306","chat":"1001"},"thread":"1","post":"6"},"medium":"text","detail":{"updateId":500003,"kind":"message","chatId":"1001","messageId":6,"date":1798896011,"from":"Ada","photo":null}}');
CREATE TABLE inbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    agent TEXT, -- NULL until an agent claims it
    question INTEGER REFERENCES questions ON DELETE CASCADE,
    created_at INTEGER NOT NULL,
    shown_from INTEGER, -- NULL on an answer that only the call that asked may have
    remind_at INTEGER,
    read INTEGER NOT NULL DEFAULT 0,
    photo_unread INTEGER NOT NULL,
    letter TEXT NOT NULL -- JSON Letter
) STRICT;
INSERT INTO "inbox" VALUES(1,'conversation:one',1,1798896011057,1798896013057,NULL,1,0,'{"reply":{"text":"v2","files":[],"from":{"id":"1001","name":"Ada"},"at":"2027-01-02T13:20:11.057Z","origin":{"place":{"account":"telegram:04e2614f68b4e7464d52d5d98b4e3306","chat":"1001"},"thread":"1","post":"2"},"medium":"text","detail":null},"about":{"answer":{"id":"RIPxL0j93ro0EIbtAbwAlm","question":"Which tag?"}}}');
INSERT INTO "inbox" VALUES(2,'conversation:one',NULL,1798896011112,1798896011112,1798896013922,0,0,'{"reply":{"text":"also update the docs","files":[],"from":{"id":"1001","name":"Ada"},"at":"2027-01-02T13:20:11.112Z","origin":{"place":{"account":"telegram:04e2614f68b4e7464d52d5d98b4e3306","chat":"1001"},"thread":"1","post":"5"},"medium":"text","detail":{"updateId":500002,"kind":"message","chatId":"1001","messageId":5,"date":1798896011,"from":"Ada","photo":null}},"about":{"quote":"Step 1 of 2"}}');
INSERT INTO "inbox" VALUES(3,'conversation:one',NULL,1798896011112,1798896011114,1798896013922,0,0,'{"reply":{"text":"and the changelog","files":[],"from":{"id":"1001","name":"Ada"},"at":"2027-01-02T13:20:11.112Z","origin":{"place":{"account":"telegram:04e2614f68b4e7464d52d5d98b4e3306","chat":"1001"},"thread":"1","post":"6"},"medium":"text","detail":{"updateId":500003,"kind":"message","chatId":"1001","messageId":6,"date":1798896011,"from":"Ada","photo":null}},"about":{"quote":"Which tag?"}}');
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    agent TEXT,
    agent_name TEXT,
    key TEXT,
    follows_settings INTEGER NOT NULL, -- goes wherever the hub's own settings say
    created_at INTEGER NOT NULL,
    content TEXT NOT NULL -- JSON Content; last, so that reading other columns skips it
) STRICT;
INSERT INTO "messages" VALUES(1,'question','conversation:one','alpha',NULL,1,1798896011039,'{"title":null,"body":{"source":"Which tag?","format":"markdown"},"priority":"normal","files":[]}');
INSERT INTO "messages" VALUES(2,'notice','conversation:one','alpha','build',1,1798896011070,'{"title":null,"body":{"source":"Step 1 of 2","format":"markdown"},"priority":"normal","files":[]}');
INSERT INTO "messages" VALUES(3,'question','conversation:one','alpha',NULL,1,1798896011086,'{"title":null,"body":{"source":"Deploy?","format":"markdown"},"priority":"normal","files":[]}');
INSERT INTO "messages" VALUES(4,'remark',NULL,NULL,NULL,0,1798896011114,'{"title":null,"body":{"source":"#m9te is already closed. ✔ Answered by Ada: v2\nYour message went to alpha''s inbox.","format":"plain"},"priority":"normal","files":[]}');
INSERT INTO "messages" VALUES(5,'question','conversation:two','beta',NULL,0,1798896011133,'{"title":null,"body":{"source":"Merge?","format":"markdown"},"priority":"normal","files":[]}');
INSERT INTO "messages" VALUES(6,'notice','ci/script','script · ci',NULL,1,1798896011179,'{"title":null,"body":{"source":"The nightly report","format":"markdown"},"priority":"high","files":[{"id":"report0123456789","name":"report.txt","mimeType":"text/plain","size":9,"digest":"f7836fc939dae4efbe9dce99c5057d28"}]}');
CREATE TABLE moved_chats (
    account TEXT NOT NULL,
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    PRIMARY KEY (account, old)
) STRICT;
CREATE TABLE posts (
    token TEXT PRIMARY KEY,
    copy INTEGER NOT NULL REFERENCES copies ON DELETE CASCADE,
    slot TEXT NOT NULL,
    account TEXT NOT NULL,
    chat TEXT NOT NULL,
    id TEXT,
    position INTEGER,
    latest INTEGER, -- the position of its last version, where an edit is a new message
    digest TEXT,
    attempt TEXT, -- the digest of a send or edit that the service has yet to confirm
    repeated INTEGER NOT NULL DEFAULT 0, -- an earlier attempt may have arrived too
    UNIQUE (copy, slot)
) STRICT;
INSERT INTO "posts" VALUES('UFI1lPCsKwaix5cD18CFqX',1,'text 0','telegram:04e2614f68b4e7464d52d5d98b4e3306','1001','2',2,NULL,'025bcfecca5bb6e83193dca035e83b09',NULL,0);
INSERT INTO "posts" VALUES('lEfAq38TYfBuMqIfN7NDRt',2,'text 0','telegram:04e2614f68b4e7464d52d5d98b4e3306','1001','3',3,NULL,'fcec807e6f6aff5b817dad1de189b144',NULL,0);
INSERT INTO "posts" VALUES('F45IOLXX4zgqRb2MQKkvv7',3,'text 0','telegram:04e2614f68b4e7464d52d5d98b4e3306','1001','4',4,NULL,'c101f23ddb50283871a6290c9f0e2476',NULL,0);
INSERT INTO "posts" VALUES('VGxVYlD1sQwaLq9bMSJZgT',4,'text 0','telegram:04e2614f68b4e7464d52d5d98b4e3306','1001','7',7,NULL,'72d0eee3be2c22ea332949c8de9bdf46',NULL,0);
INSERT INTO "posts" VALUES('511NuBUWxo81G9bAl4U7Fj',5,'text 0','telegram:04e2614f68b4e7464d52d5d98b4e3306','1003','2',2,NULL,'9dd4e489f693497100f869831abcaa83',NULL,0);
INSERT INTO "posts" VALUES('IOuVSY8LtNJtuzD66RkY4y',6,'file 5f01c98ae89c18e6f7fd406f028a1b1c','telegram:04e2614f68b4e7464d52d5d98b4e3306','1001',NULL,NULL,NULL,NULL,'28a362089fba600bdd3350ce5478600b',0);
CREATE TABLE questions (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    id TEXT NOT NULL,
    code TEXT NOT NULL UNIQUE,
    agent TEXT NOT NULL,
    agent_name TEXT NOT NULL,
    excerpt TEXT NOT NULL,
    form TEXT NOT NULL, -- JSON Form
    fingerprint TEXT, -- NULL on one that cannot be joined
    bound_to TEXT,
    asked_at INTEGER NOT NULL,
    wait_until INTEGER NOT NULL,
    open_until INTEGER NOT NULL,
    remind_at INTEGER,
    stopped_at INTEGER,
    open INTEGER NOT NULL,
    state TEXT NOT NULL -- JSON State
) STRICT;
INSERT INTO "questions" VALUES(1,'RIPxL0j93ro0EIbtAbwAlm','m9te','conversation:one','alpha','Which tag?','{"mode":"single","choices":["v1","v2"]}','f714f2bfa3b3299637b0df2c17ca9325',NULL,1798896011039,1798896311039,1798982411039,1798896911039,1798896011057,0,'{"closed":{"answered":{"reply":{"text":"v2","files":[],"from":{"id":"1001","name":"Ada"},"at":"2027-01-02T13:20:11.057Z","origin":{"place":{"account":"telegram:04e2614f68b4e7464d52d5d98b4e3306","chat":"1001"},"thread":"1","post":"2"},"medium":"text","detail":null},"picked":["v2"],"granted":null}}}');
INSERT INTO "questions" VALUES(3,'0ikV2xEzhWJ4U2mZ6Q09Wh','t4xp','conversation:one','alpha','Deploy?','{"mode":"single","choices":["Go","Stop"]}','69f7618c80e45bb39f771bfa61d38f42',NULL,1798896011086,1798896011087,1798982411086,1798896911086,1798896011091,1,'"agentLeft"');
INSERT INTO "questions" VALUES(5,'NlX8zgaNlMaalSzz41jHnX','x9yc','conversation:two','beta','Merge?','{"mode":"single","choices":[]}','aff9a7a5412ab1e68b0a54df0a5150e7',NULL,1798896011133,1798896011134,1798982411133,1798896911133,1798896011138,1,'"timedOut"');
CREATE TABLE requests (
    id TEXT PRIMARY KEY,
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
INSERT INTO "requests" VALUES('RIPxL0j93ro0EIbtAbwAlm',1);
INSERT INTO "requests" VALUES('imGIsSeMbxcIxl03VXfSJ0',2);
INSERT INTO "requests" VALUES('0ikV2xEzhWJ4U2mZ6Q09Wh',3);
INSERT INTO "requests" VALUES('NlX8zgaNlMaalSzz41jHnX',5);
INSERT INTO "requests" VALUES('fWPpDm7v9hV1Se80yn2JLY',6);
CREATE TABLE strays (
    post TEXT NOT NULL REFERENCES posts ON DELETE CASCADE,
    digest TEXT NOT NULL,
    PRIMARY KEY (post, digest)
) STRICT, WITHOUT ROWID;
CREATE TABLE threads (
    account TEXT NOT NULL,
    chat TEXT NOT NULL,
    name TEXT NOT NULL,
    agent TEXT NOT NULL, -- the last to use it
    id TEXT, -- NULL where this agent's could not be made, or is gone
    PRIMARY KEY (account, chat, name)
) STRICT;
INSERT INTO "threads" VALUES('telegram:04e2614f68b4e7464d52d5d98b4e3306','1001','alpha','conversation:one','1');
INSERT INTO "threads" VALUES('telegram:04e2614f68b4e7464d52d5d98b4e3306','1003','beta','conversation:two','1');
INSERT INTO "threads" VALUES('telegram:04e2614f68b4e7464d52d5d98b4e3306','1001','script · ci','ci/script','8');
CREATE TABLE utterances (
    id TEXT NOT NULL UNIQUE,
    agent TEXT NOT NULL,
    agent_name TEXT NOT NULL,
    at INTEGER NOT NULL,
    queued INTEGER NOT NULL,
    progress TEXT NOT NULL, -- JSON Speaking
    text TEXT NOT NULL
) STRICT;
CREATE TABLE watched (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    agent TEXT NOT NULL,
    watch TEXT NOT NULL, -- JSON Watch
    since INTEGER NOT NULL,
    held INTEGER NOT NULL,
    destinations TEXT NOT NULL, -- JSON [Destination] or null
    settled INTEGER NOT NULL,
    note TEXT
) STRICT;
CREATE INDEX agents_by_name ON agents (name);
CREATE INDEX fronts_by_agent ON fronts (agent);
CREATE INDEX fronts_by_lease ON fronts (lease_until) WHERE lease_until IS NOT NULL;
CREATE INDEX messages_by_key ON messages (agent, key) WHERE key IS NOT NULL;
CREATE INDEX messages_by_age ON messages (created_at);
CREATE INDEX requests_by_message ON requests (message);
CREATE INDEX open_questions ON questions (agent) WHERE open;
CREATE INDEX questions_by_expiry ON questions (open_until) WHERE open;
CREATE INDEX questions_by_reminder ON questions (remind_at) WHERE remind_at IS NOT NULL AND stopped_at IS NULL;
CREATE INDEX questions_by_stop ON questions (stopped_at, wait_until);
CREATE INDEX open_choosers ON choosers (open_until) WHERE ending IS NULL;
CREATE INDEX copies_by_message ON copies (message);
CREATE INDEX queued_copies ON copies (account, id) WHERE state = 'queued';
CREATE INDEX held_copies ON copies (due_at) WHERE state = 'held';
CREATE INDEX posts_by_id ON posts (account, chat, id);
CREATE INDEX posts_by_position ON posts (account, chat, position);
CREATE INDEX posts_by_latest ON posts (account, chat, latest) WHERE latest IS NOT NULL;
CREATE INDEX heard_by_age ON heard (at);
CREATE INDEX heard_by_post ON heard (account, chat, post);
CREATE INDEX unread_entries ON inbox (agent) WHERE NOT read;
CREATE INDEX unread_photos ON inbox (agent) WHERE photo_unread;
CREATE INDEX entries_by_question ON inbox (question) WHERE question IS NOT NULL;
CREATE INDEX entries_by_reminder ON inbox (remind_at) WHERE remind_at IS NOT NULL;
CREATE INDEX files_by_message ON files (message);
CREATE INDEX queued_utterances ON utterances (queued) WHERE queued;
CREATE INDEX utterances_by_agent ON utterances (agent);
CREATE INDEX unsettled ON watched (agent) WHERE NOT settled;
CREATE INDEX held ON watched (since) WHERE held AND NOT settled;
CREATE INDEX threads_by_id ON threads (account, id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('messages',6);
INSERT INTO "sqlite_sequence" VALUES('copies',6);
INSERT INTO "sqlite_sequence" VALUES('inbox',3);
INSERT INTO "sqlite_sequence" VALUES('heard',3);
COMMIT;
PRAGMA user_version = 1;
