-- The tables of sqlite/schema.sql. Whatever a client or a model wrote is bytea, holding UTF-8,
-- since text cannot hold NUL.

CREATE TABLE forkline_format (version bigint NOT NULL);

CREATE TABLE scopes (
    key bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    owner bytea NOT NULL,
    agent bytea NOT NULL
);
-- Hashed, since an owner's id may be longer than a B-tree's entry.
CREATE INDEX scopes_by_owner ON scopes USING hash (owner);
CREATE UNIQUE INDEX distinct_scopes ON scopes (sha256(owner), agent);

-- The advisory lock that a write to a scope holds. It can be taken before the scope has a row.
CREATE FUNCTION scope_lock(owner bytea, agent bytea) RETURNS bigint LANGUAGE sql STABLE
    AS $$ SELECT hashtextextended(current_schema() || encode(owner || agent, 'hex'), 0) $$;

CREATE TABLE sessions (
    key bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    scope bigint NOT NULL,
    id bytea NOT NULL,
    title bytea NOT NULL,
    renamed boolean NOT NULL,
    head bigint NOT NULL,
    counter bigint NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    UNIQUE (scope, id)
);
CREATE INDEX sessions_by_activity ON sessions (scope, updated_at, key);

CREATE TABLE inputs (
    key bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    session bigint NOT NULL,
    hash bytea NOT NULL,
    preview bytea NOT NULL,
    body bytea NOT NULL,
    UNIQUE (session, hash)
);

CREATE TABLE snapshots (
    key bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    scope bigint NOT NULL,
    id bytea NOT NULL,
    session bigint NOT NULL,
    parent bigint,
    input bigint NOT NULL,
    ordinal bigint NOT NULL,
    depth bigint NOT NULL,
    fan bigint,
    picked bigint,
    hidden boolean NOT NULL DEFAULT false,
    status text NOT NULL,
    origin text NOT NULL,
    model bytea,
    request_hash bigint NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    -- The id first, or a plan for a list of ids may read the whole scope and filter it.
    UNIQUE (id, scope)
);
CREATE INDEX snapshots_by_parent ON snapshots (session, parent, input);
CREATE INDEX snapshots_by_input ON snapshots (input);
CREATE INDEX snapshots_by_fan ON snapshots (session, fan) WHERE fan IS NOT NULL;
CREATE INDEX hidden_snapshots ON snapshots (session) WHERE hidden;

CREATE TABLE outputs (
    snapshot bigint PRIMARY KEY,
    preview bytea NOT NULL,
    body bytea NOT NULL
);

CREATE TABLE runs (
    snapshot bigint PRIMARY KEY,
    node text NOT NULL,
    lease_until bigint NOT NULL,
    stop boolean NOT NULL DEFAULT false,
    saved bytea NOT NULL
);

-- Bodies are compressed already.
ALTER TABLE inputs ALTER body SET STORAGE EXTERNAL;
ALTER TABLE outputs ALTER body SET STORAGE EXTERNAL;
ALTER TABLE runs ALTER saved SET STORAGE EXTERNAL;

CREATE TABLE picks (
    chosen bigint NOT NULL,
    ordinal bigint NOT NULL,
    passed_over bigint NOT NULL,
    PRIMARY KEY (chosen, ordinal, passed_over)
);
CREATE INDEX picks_by_passed_over ON picks (passed_over);

CREATE TABLE reserved_ids (
    scope bigint NOT NULL,
    id bytea NOT NULL,
    stop_until bigint,
    PRIMARY KEY (id, scope)
);
CREATE INDEX early_stops ON reserved_ids (stop_until) WHERE stop_until IS NOT NULL;

CREATE TABLE shares (
    token bytea PRIMARY KEY,
    scope bigint NOT NULL,
    snapshot bigint NOT NULL,
    created_at bigint NOT NULL
);
CREATE INDEX shares_by_scope ON shares (scope, created_at);
CREATE INDEX shares_by_snapshot ON shares (snapshot);

CREATE TABLE search_entries (
    key bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    scope bigint NOT NULL,
    input bigint,
    snapshot bigint
);
CREATE UNIQUE INDEX search_entries_by_input ON search_entries (input) WHERE input IS NOT NULL;
CREATE UNIQUE INDEX search_entries_by_snapshot ON search_entries (snapshot)
    WHERE snapshot IS NOT NULL;

CREATE TABLE search_index (
    entry bigint NOT NULL,
    terms tsvector NOT NULL
);
CREATE INDEX search_index_by_entry ON search_index (entry);
-- Every search reads the whole list of pending terms, whoever's they are, so it is kept short.
CREATE INDEX search_index_by_term ON search_index USING gin (terms)
    WITH (gin_pending_list_limit = 256);
