-- Times are milliseconds since the Unix epoch. A column marked JSON holds the named core type.
-- AUTOINCREMENT keeps ids from being reused, so that nothing late can match a newer row.

CREATE TABLE agents (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    destinations TEXT, -- JSON [Destination]; NULL for those of the hub's own settings
    seen_at INTEGER NOT NULL
) STRICT;
CREATE INDEX agents_by_name ON agents (name);

-- An agent is running while it has a front.
CREATE TABLE fronts (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL REFERENCES agents,
    reads_inbox INTEGER NOT NULL,
    since INTEGER NOT NULL,
    lease_until INTEGER -- NULL while its connection is open
) STRICT;
CREATE INDEX fronts_by_agent ON fronts (agent);
CREATE INDEX fronts_by_lease ON fronts (lease_until) WHERE lease_until IS NOT NULL;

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
CREATE INDEX messages_by_key ON messages (agent, key) WHERE key IS NOT NULL;
CREATE INDEX messages_by_age ON messages (created_at);

-- Several requests lead to one message when they join a question or edit a notice.
CREATE TABLE requests (
    id TEXT PRIMARY KEY,
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
CREATE INDEX requests_by_message ON requests (message);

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
CREATE INDEX open_questions ON questions (agent) WHERE open;
CREATE INDEX questions_by_expiry ON questions (open_until) WHERE open;
CREATE INDEX questions_by_reminder ON questions (remind_at) WHERE remind_at IS NOT NULL AND stopped_at IS NULL;
CREATE INDEX questions_by_stop ON questions (stopped_at, wait_until);

CREATE TABLE choosers (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    held TEXT NOT NULL, -- JSON Reply
    options TEXT NOT NULL, -- JSON [Target]
    open_until INTEGER NOT NULL,
    ending TEXT
) STRICT;
CREATE INDEX open_choosers ON choosers (open_until) WHERE ending IS NULL;

-- The outbox.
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
CREATE INDEX copies_by_message ON copies (message);
CREATE INDEX queued_copies ON copies (account, id) WHERE state = 'queued';
CREATE INDEX held_copies ON copies (due_at) WHERE state = 'held';

-- A row is written before the post is sent, and completed once the service has it.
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
CREATE INDEX posts_by_id ON posts (account, chat, id);
CREATE INDEX posts_by_position ON posts (account, chat, position);
CREATE INDEX posts_by_latest ON posts (account, chat, latest) WHERE latest IS NOT NULL;

-- Attempts that were given up on. One may still arrive, and put an old version over the present one.
CREATE TABLE strays (
    post TEXT NOT NULL REFERENCES posts ON DELETE CASCADE,
    digest TEXT NOT NULL,
    PRIMARY KEY (post, digest)
) STRICT, WITHOUT ROWID;

-- Everything that the person sent. It also makes an event that a service repeats harmless.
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
CREATE INDEX heard_by_age ON heard (at);
CREATE INDEX heard_by_post ON heard (account, chat, post);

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
CREATE INDEX unread_entries ON inbox (agent) WHERE NOT read;
CREATE INDEX unread_photos ON inbox (agent) WHERE photo_unread;
CREATE INDEX entries_by_question ON inbox (question) WHERE question IS NOT NULL;
CREATE INDEX entries_by_reminder ON inbox (remind_at) WHERE remind_at IS NOT NULL;

CREATE TABLE accounts (
    id TEXT PRIMARY KEY,
    first_used INTEGER NOT NULL,
    cursor TEXT, -- the channel's own
    paused_until INTEGER,
    failures INTEGER NOT NULL DEFAULT 0,
    problem TEXT,
    rival_seen_at INTEGER
) STRICT;

CREATE TABLE moved_chats (
    account TEXT NOT NULL,
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    PRIMARY KEY (account, old)
) STRICT;

CREATE TABLE files (
    id TEXT PRIMARY KEY,
    message INTEGER REFERENCES messages ON DELETE SET NULL,
    created_at INTEGER NOT NULL,
    attachment TEXT NOT NULL -- JSON Attachment
) STRICT;
CREATE INDEX files_by_message ON files (message);

CREATE TABLE utterances (
    id TEXT NOT NULL UNIQUE,
    agent TEXT NOT NULL,
    agent_name TEXT NOT NULL,
    at INTEGER NOT NULL,
    queued INTEGER NOT NULL,
    progress TEXT NOT NULL, -- JSON Speaking
    text TEXT NOT NULL
) STRICT;
CREATE INDEX queued_utterances ON utterances (queued) WHERE queued;
CREATE INDEX utterances_by_agent ON utterances (agent);

-- Messages about a host's own events. One that is held has no copies yet.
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
CREATE INDEX unsettled ON watched (agent) WHERE NOT settled;
CREATE INDEX held ON watched (since) WHERE held AND NOT settled;

-- By name, so that an agent that returns under its old name finds its old thread.
CREATE TABLE threads (
    account TEXT NOT NULL,
    chat TEXT NOT NULL,
    name TEXT NOT NULL,
    agent TEXT NOT NULL, -- the last to use it
    id TEXT, -- NULL where this agent's could not be made, or is gone
    PRIMARY KEY (account, chat, name)
) STRICT;
CREATE INDEX threads_by_id ON threads (account, id);
