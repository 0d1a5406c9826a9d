-- On SQLite this is a file of its own, so that a chatty task never holds the engine's write lock.

-- A chunk begins where another ends, or at 0. Chunks overlap when a worker has sent a part of a log again.
CREATE TABLE log_chunk (
    epoch      BIGINT NOT NULL,
    serial     BIGINT NOT NULL,
    end_offset BIGINT NOT NULL,
    length     BIGINT NOT NULL,
    lz4        BYTEA NOT NULL,
    PRIMARY KEY (epoch, serial, end_offset)
);
-- PostgreSQL would try to compress each chunk again, which doubles what a log costs.
-- On PostgreSQL: ALTER TABLE log_chunk ALTER lz4 SET STORAGE EXTERNAL;
