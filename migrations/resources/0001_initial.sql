-- On SQLite this is a file of its own, so that an upload never holds the engine's write lock.

CREATE TABLE content_chunk (
    content_id BIGINT NOT NULL,
    position   BIGINT NOT NULL,
    bytes      BYTEA NOT NULL,
    PRIMARY KEY (content_id, position)
);
