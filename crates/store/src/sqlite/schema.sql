-- Times are milliseconds since 1970. Bodies are encoded as codec.rs says.

CREATE TABLE scopes (
    key INTEGER PRIMARY KEY,
    owner TEXT NOT NULL,
    agent TEXT NOT NULL,
    UNIQUE (owner, agent)
);

CREATE TABLE sessions (
    key INTEGER PRIMARY KEY,
    scope INTEGER NOT NULL,
    id TEXT NOT NULL,
    title TEXT NOT NULL,
    renamed INTEGER NOT NULL,
    head INTEGER NOT NULL,
    counter INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    UNIQUE (scope, id)
);
CREATE INDEX sessions_by_activity ON sessions (scope, updated_at);

CREATE TABLE inputs (
    key INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    hash BLOB NOT NULL,
    preview TEXT NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (session, hash)
);

-- AUTOINCREMENT, since content is cached under a key that must never be used again.
CREATE TABLE snapshots (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    scope INTEGER NOT NULL,
    id TEXT NOT NULL,
    session INTEGER NOT NULL,
    parent INTEGER,
    input INTEGER NOT NULL,
    ordinal INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    fan INTEGER,
    picked INTEGER,
    hidden INTEGER NOT NULL DEFAULT 0,
    status TEXT NOT NULL,
    origin TEXT NOT NULL,
    model TEXT,
    request_hash INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    UNIQUE (scope, id)
);
CREATE INDEX snapshots_by_parent ON snapshots (session, parent, input);
CREATE INDEX snapshots_by_input ON snapshots (input);
CREATE INDEX snapshots_by_fan ON snapshots (session, fan) WHERE fan IS NOT NULL;
CREATE INDEX hidden_snapshots ON snapshots (session) WHERE hidden;

-- Apart from snapshots, so that settling appends a row instead of growing one and splitting its page.
CREATE TABLE outputs (
    snapshot INTEGER PRIMARY KEY,
    preview TEXT NOT NULL,
    body BLOB NOT NULL
);

CREATE TABLE runs (
    snapshot INTEGER PRIMARY KEY,
    node TEXT NOT NULL,
    lease_until INTEGER NOT NULL,
    stop INTEGER NOT NULL DEFAULT 0,
    saved BLOB NOT NULL
);

-- One row for each variant that a pick passed over.
CREATE TABLE picks (
    chosen INTEGER NOT NULL,
    ordinal INTEGER NOT NULL,
    passed_over INTEGER NOT NULL,
    PRIMARY KEY (chosen, ordinal, passed_over)
) WITHOUT ROWID;
CREATE INDEX picks_by_passed_over ON picks (passed_over);

-- Ids that were deleted (no stop_until), and ids that were stopped before their turn arrived.
CREATE TABLE reserved_ids (
    scope INTEGER NOT NULL,
    id TEXT NOT NULL,
    stop_until INTEGER,
    PRIMARY KEY (scope, id)
) WITHOUT ROWID;
CREATE INDEX early_stops ON reserved_ids (stop_until) WHERE stop_until IS NOT NULL;

CREATE TABLE shares (
    token TEXT PRIMARY KEY,
    scope INTEGER NOT NULL,
    snapshot INTEGER NOT NULL,
    created_at INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX shares_by_scope ON shares (scope, created_at);
CREATE INDEX shares_by_snapshot ON shares (snapshot);

-- One for each input and each output. Those after the last that is indexed are the backlog.
CREATE TABLE search_entries (
    key INTEGER PRIMARY KEY,
    scope INTEGER NOT NULL,
    input INTEGER,
    snapshot INTEGER,
    is_indexed INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX search_entries_by_input ON search_entries (input) WHERE input IS NOT NULL;
CREATE UNIQUE INDEX search_entries_by_snapshot ON search_entries (snapshot)
    WHERE snapshot IS NOT NULL;

-- Only which entries have a term: no text, positions or lengths. The terms come ready-made.
CREATE VIRTUAL TABLE search_index
    USING fts5 (terms, content = '', detail = none, columnsize = 0, tokenize = 'ascii');
