-- From format 1 to format 2. `schema.sql` has the conventions.

ALTER TABLE copies RENAME TO deliveries;
ALTER TABLE posts RENAME copy TO delivery;
ALTER TABLE fronts RENAME TO clients;
ALTER TABLE strays RENAME TO abandoned_attempts;
ALTER TABLE heard RENAME TO inbound_events;
ALTER TABLE inbound_events RENAME fate TO disposition;
ALTER TABLE inbox RENAME letter TO item;
ALTER TABLE watched RENAME TO host_events;
ALTER TABLE host_events RENAME watch TO event;

-- The outbox.
ALTER TABLE deliveries ADD purpose TEXT NOT NULL DEFAULT 'notice';
ALTER TABLE deliveries ADD queued_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE deliveries ADD delay INTEGER; -- in milliseconds, if it came late enough to say so
ALTER TABLE deliveries ADD carrier INTEGER; -- the delivery whose digest holds this one
ALTER TABLE deliveries ADD owed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE deliveries ADD refusals INTEGER NOT NULL DEFAULT 0;
ALTER TABLE deliveries ADD retired INTEGER NOT NULL DEFAULT 0;
CREATE INDEX owed_deliveries ON deliveries (account, chat) WHERE owed;
CREATE INDEX carried_deliveries ON deliveries (carrier) WHERE carrier IS NOT NULL AND state = 'queued';
UPDATE deliveries SET queued_at = m.created_at, purpose = CASE
        WHEN m.kind IN ('question', 'chooser') THEN 'question'
        WHEN m.kind = 'remark' THEN 'remark'
        WHEN m.content ->> '$.priority' = 'high' THEN 'urgent'
        ELSE 'notice' END
    FROM messages m WHERE m.id = message;
-- Format 1 gave up on a card after one refused edit.
UPDATE deliveries SET owed = 1 WHERE state = 'failed' AND delivered;

ALTER TABLE posts ADD state TEXT NOT NULL DEFAULT ''; -- JSON PostState
UPDATE posts SET state = CASE
    WHEN id IS NULL THEN json_object('is', 'sending', 'attempt', attempt)
    WHEN digest IS NULL THEN json_object('is', 'seen', 'id', id, 'attempt', attempt)
    WHEN digest = '' OR attempt IS NOT NULL THEN json_object('is', 'stale', 'id', id, 'attempt', attempt)
    ELSE json_object('is', 'shown', 'id', id, 'content', digest) END;
ALTER TABLE posts DROP digest;
ALTER TABLE posts DROP attempt;

-- The accounts that do not count as a phone, since they reach the person only at the hub's machine.
CREATE TABLE desk_accounts (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
INSERT INTO desk_accounts SELECT DISTINCT account FROM deliveries WHERE account LIKE 'desktop:%';

-- The chats that are in use: those of the hub's own settings, and those that only a client has named.
CREATE TABLE chats (
    account TEXT NOT NULL,
    chat TEXT NOT NULL,
    audience TEXT, -- JSON Audience of a client's chat; NULL on the hub's own, which the settings describe
    PRIMARY KEY (account, chat)
) STRICT, WITHOUT ROWID;
-- Format 1 did not keep who may answer in a client's chat. No user has the id "", so until a client
-- names that chat again, only the owner of a private one can.
INSERT OR IGNORE INTO chats
    SELECT account, chat, iif(follows_settings, NULL, '{"allowedUsers":[""],"threads":false}')
    FROM questions q JOIN messages m ON m.id = q.message JOIN deliveries c ON c.message = m.id
    WHERE open AND c.state != 'cancelled' AND account NOT LIKE 'desktop:%' ORDER BY follows_settings DESC;

ALTER TABLE accounts ADD warned_at INTEGER; -- when the person was last told of a shortage

-- Why another program is thought to use the same account.
CREATE TABLE rival_signs (
    account TEXT NOT NULL,
    sign TEXT NOT NULL, -- the token of its post or button; empty for a conflict over listening
    until INTEGER NOT NULL,
    PRIMARY KEY (account, sign)
) STRICT, WITHOUT ROWID;

-- What the person has sent and no agent has yet, because parts or files of it are still to come.
CREATE TABLE intake (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    first INTEGER, -- the first part of the same message; NULL on that one
    account TEXT NOT NULL,
    chat TEXT NOT NULL,
    event TEXT NOT NULL,
    ready_at INTEGER NOT NULL, -- until then, a further part is waited for
    started INTEGER NOT NULL DEFAULT 0, -- no further part can join it
    arrival TEXT NOT NULL, -- JSON Arrival
    UNIQUE (account, event)
) STRICT;

ALTER TABLE inbound_events ADD trace TEXT; -- JSON Trace
ALTER TABLE inbound_events ADD doubt TEXT; -- JSON Doubt, if the person was asked what it was for

-- The tokens that may use each file. Callers on the hub's machine may use them all.
CREATE TABLE file_holders (
    file TEXT NOT NULL REFERENCES files ON DELETE CASCADE,
    token TEXT NOT NULL,
    PRIMARY KEY (file, token)
) STRICT, WITHOUT ROWID;
INSERT OR IGNORE INTO file_holders
    SELECT file, substr(agent, 1, instr(agent, '/') - 1) AS token FROM (
        SELECT f.id AS file, agent FROM files f JOIN messages m ON m.id = f.message
        UNION SELECT f.id, agent FROM inbox, json_each(item, '$.reply.files') AS sent
            JOIN files f ON f.id = sent.value ->> '$.id')
    WHERE token != '' AND token NOT LIKE '%:%';

ALTER TABLE questions ADD request TEXT; -- JSON Request, on an approval of a tool call

CREATE TABLE grants (
    agent TEXT NOT NULL,
    key TEXT NOT NULL,
    covers TEXT NOT NULL,
    code TEXT NOT NULL, -- of the question on which it was given
    given_by TEXT NOT NULL,
    given_at INTEGER NOT NULL,
    final INTEGER NOT NULL, -- only the desk can undo it
    PRIMARY KEY (agent, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE grant_uses (
    id TEXT NOT NULL UNIQUE,
    agent_name TEXT NOT NULL,
    code TEXT NOT NULL,
    given_by TEXT NOT NULL,
    at INTEGER NOT NULL,
    summary TEXT NOT NULL
) STRICT;

-- Recipients that joined through their channel, and that the settings do not name.
CREATE TABLE enrolled_chats (
    account TEXT NOT NULL,
    chat TEXT NOT NULL,
    PRIMARY KEY (account, chat)
) STRICT, WITHOUT ROWID;

CREATE TABLE machines (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    heard_at INTEGER NOT NULL,
    link TEXT NOT NULL,
    offer TEXT -- JSON Offer; NULL if it lists no folder
) STRICT, WITHOUT ROWID;

-- The tasks that the person has asked for, until each has started.
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    reply TEXT NOT NULL, -- JSON Reply
    machine TEXT REFERENCES machines, -- NULL until all is chosen
    launch TEXT, -- JSON Launch
    due_at INTEGER NOT NULL
) STRICT;

-- The accounts that were last seen to let only those who log in write or read.
CREATE TABLE guarded_accounts (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- The agents whose hooks report what they do.
CREATE TABLE sessions (
    agent TEXT PRIMARY KEY REFERENCES agents ON DELETE CASCADE,
    machine TEXT NOT NULL REFERENCES machines,
    ended_at INTEGER,
    busy_at INTEGER, -- when it last reported, if it was working or waiting then
    stop TEXT, -- JSON StopOrder
    receipts TEXT NOT NULL, -- JSON [MessageId]
    label TEXT NOT NULL,
    skew INTEGER NOT NULL,
    activity TEXT NOT NULL -- JSON Activity
) STRICT;
CREATE INDEX sessions_by_end ON sessions (ended_at, machine);

-- A session is a client too. It needs no connection, so it lasts through a restart of the hub.
ALTER TABLE clients ADD lasting INTEGER NOT NULL DEFAULT 0;
-- One MCP server can serve many sessions, and it stays connected when one of them ends.
CREATE VIEW live_clients AS SELECT * FROM clients c
    WHERE NOT EXISTS (SELECT 1 FROM sessions s WHERE s.agent = c.agent AND s.ended_at >= c.since);

-- The diffs that the person has asked for, until their machine hands them in.
CREATE TABLE errands (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    origin TEXT NOT NULL, -- JSON Origin
    due_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE menus (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    agent TEXT,
    entries TEXT NOT NULL -- JSON [MenuEntry]
) STRICT;

-- When the person last answered from their phone. It has no row once they have typed at a desk.
CREATE TABLE phone_use (id INTEGER PRIMARY KEY CHECK (id = 1), at INTEGER NOT NULL) STRICT;
