-- One schema for both databases. The store drops COLLATE "C" for SQLite, where byte order is the
-- default, and WITHOUT ROWID for PostgreSQL. Times are microseconds since 1970 in UTC.

-- One row. Every commit updates it first, and sets the epoch to -1 unless it is the writer's own.
CREATE TABLE leadership (
    epoch       BIGINT NOT NULL CONSTRAINT only_the_leader_writes CHECK (epoch >= 0),
    holder      BIGINT NOT NULL,
    last_run_id BIGINT NOT NULL
);
INSERT INTO leadership VALUES (0, 0, 0);

-- One row, with a number drawn at random, by which servers tell whether they were given the same database.
CREATE TABLE installation (
    single BIGINT PRIMARY KEY CHECK (single = 1),
    id     BIGINT NOT NULL
);

CREATE TABLE drained_worker (
    name TEXT COLLATE "C" PRIMARY KEY
) WITHOUT ROWID;

CREATE TABLE workspace (
    id         BIGINT PRIMARY KEY,
    name       TEXT COLLATE "C" NOT NULL UNIQUE,
    created_at BIGINT NOT NULL
) WITHOUT ROWID;

CREATE TABLE workflow (
    id           BIGINT PRIMARY KEY,
    workspace_id BIGINT NOT NULL REFERENCES workspace (id),
    name         TEXT COLLATE "C" NOT NULL,
    version      BIGINT NOT NULL,
    digest       TEXT NOT NULL,
    deleted      BOOLEAN NOT NULL,
    UNIQUE (workspace_id, name)
) WITHOUT ROWID;

CREATE TABLE workflow_version (
    workflow_id BIGINT NOT NULL REFERENCES workflow (id),
    version     BIGINT NOT NULL,
    created_at  BIGINT NOT NULL,
    task_count  BIGINT NOT NULL,
    description TEXT,
    owner       TEXT,
    timezone    TEXT,
    priority    TEXT,
    params      TEXT NOT NULL,
    defaults    TEXT NOT NULL,
    -- The tasks' names in the author's order. Kept here so that adding a task moves no other task's row.
    task_order  TEXT NOT NULL,
    PRIMARY KEY (workflow_id, version)
);

-- A task or edge row belongs to every version from first_version to last_version, which is NULL while the
-- row is current. A NULL setting is one that the author left to the defaults.
CREATE TABLE task (
    workflow_id    BIGINT NOT NULL,
    name           TEXT COLLATE "C" NOT NULL,
    first_version  BIGINT NOT NULL,
    last_version   BIGINT,
    kind           TEXT,
    description    TEXT,
    enabled        BOOLEAN,
    retries        BIGINT,
    retry_delay_ms BIGINT,
    retry_backoff  DOUBLE PRECISION,
    timeout_ms     BIGINT,
    priority       TEXT,
    worker_group   TEXT,
    on_failure     TEXT,
    on_lost        TEXT,
    fail_fast      BOOLEAN,
    params         TEXT,
    env            TEXT,
    kind_settings  TEXT,
    PRIMARY KEY (workflow_id, name, first_version)
);

CREATE TABLE edge (
    workflow_id   BIGINT NOT NULL,
    to_task       TEXT COLLATE "C" NOT NULL,
    from_task     TEXT COLLATE "C" NOT NULL,
    first_version BIGINT NOT NULL,
    last_version  BIGINT,
    -- Its place in the `after` of to_task.
    position      BIGINT NOT NULL,
    PRIMARY KEY (workflow_id, to_task, from_task, first_version)
) WITHOUT ROWID;

CREATE TABLE run (
    id           BIGINT PRIMARY KEY,
    workspace_id BIGINT NOT NULL,
    workflow_id  BIGINT NOT NULL,
    version      BIGINT NOT NULL,
    state        TEXT COLLATE "C" NOT NULL,
    planned_at   BIGINT NOT NULL,
    started_at   BIGINT NOT NULL,
    ended_at     BIGINT,
    start_params TEXT,
    params       TEXT
) WITHOUT ROWID;
CREATE INDEX run_by_workspace ON run (workspace_id, id);
CREATE INDEX run_by_workflow ON run (workflow_id, id);
-- Nearly every run succeeds, so this stays small. It finds the active runs, and lists by any other state.
CREATE INDEX run_by_state ON run (state, workspace_id, id) WHERE state <> 'succeeded';

-- A task that has no row here is pending.
CREATE TABLE run_task (
    run_id          BIGINT NOT NULL,
    task            TEXT COLLATE "C" NOT NULL,
    state           TEXT NOT NULL,
    reason          TEXT,
    retries_used    BIGINT NOT NULL,
    losses_forgiven BIGINT NOT NULL,
    outputs         TEXT,
    PRIMARY KEY (run_id, task)
) WITHOUT ROWID;

CREATE TABLE attempt (
    run_id        BIGINT NOT NULL,
    task          TEXT COLLATE "C" NOT NULL,
    number        BIGINT NOT NULL,
    epoch         BIGINT NOT NULL,
    serial        BIGINT NOT NULL,
    state         TEXT NOT NULL,
    worker_id     BIGINT NOT NULL,
    worker_name   TEXT NOT NULL,
    incarnation   BIGINT NOT NULL,
    lost_after_ms BIGINT NOT NULL,
    exit_code     BIGINT,
    message       TEXT,
    log_bytes     BIGINT NOT NULL,
    started_at    BIGINT NOT NULL,
    ended_at      BIGINT,
    PRIMARY KEY (run_id, task, number)
) WITHOUT ROWID;

-- The answer to each recent command, for when it is sent again.
CREATE TABLE receipt (
    command    TEXT COLLATE "C" PRIMARY KEY,
    digest     TEXT,
    answer     TEXT NOT NULL,
    expires_at BIGINT NOT NULL
) WITHOUT ROWID;
CREATE INDEX receipt_by_expiry ON receipt (expires_at);
