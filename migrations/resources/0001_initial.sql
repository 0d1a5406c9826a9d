-- On SQLite this is a file of its own, so that an upload never holds the engine's write lock.

CREATE TABLE content_chunk (
    content_id BIGINT NOT NULL,
    position   BIGINT NOT NULL,
    bytes      BYTEA NOT NULL,
    PRIMARY KEY (content_id, position)
);
-- Large files are mostly archives, which PostgreSQL would be slow to find that it cannot compress.
-- On PostgreSQL: ALTER TABLE content_chunk ALTER bytes SET STORAGE EXTERNAL;
