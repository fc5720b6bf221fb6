//! The SQLite store's schema, as a list of migrations, and the code that applies them. A file's `user_version` is how
//! many of them it has had.

use rusqlite::Transaction;

/// A migration that has been released is never changed.
pub(super) const MIGRATIONS: [&str; 5] = [
    "CREATE TABLE bookmarks (
        world TEXT NOT NULL, visitor INTEGER NOT NULL, space TEXT NOT NULL, map TEXT,
        x REAL NOT NULL, y REAL NOT NULL, z REAL NOT NULL, yaw REAL NOT NULL, pitch REAL NOT NULL,
        PRIMARY KEY (world, visitor)
    ) STRICT;
    CREATE TABLE unlocks (
        world TEXT NOT NULL, visitor INTEGER NOT NULL, space TEXT NOT NULL, waypoint TEXT NOT NULL,
        PRIMARY KEY (world, visitor, space, waypoint)
    ) STRICT;
    CREATE TABLE visits (
        world TEXT NOT NULL, visitor INTEGER NOT NULL, space TEXT NOT NULL,
        PRIMARY KEY (world, visitor, space)
    ) STRICT;",
    "CREATE TABLE visitors (id INTEGER PRIMARY KEY, secret_hash BLOB NOT NULL UNIQUE, name TEXT NOT NULL) STRICT;
    CREATE TABLE edits (id INTEGER PRIMARY KEY, room TEXT NOT NULL, edit TEXT NOT NULL) STRICT;
    CREATE TABLE audit (
        id INTEGER PRIMARY KEY, room TEXT NOT NULL, at INTEGER NOT NULL,
        doer TEXT NOT NULL, action TEXT NOT NULL, subject TEXT NOT NULL, detail TEXT NOT NULL
    ) STRICT;
    CREATE INDEX audit_of_room ON audit (room, id);",
    "ALTER TABLE bookmarks ADD COLUMN w REAL NOT NULL DEFAULT 0;",
    "ALTER TABLE bookmarks ADD COLUMN frame TEXT;
    CREATE INDEX unlocks_of_visitor ON unlocks (visitor);
    CREATE INDEX visits_of_visitor ON visits (visitor);",
    "CREATE TABLE world (id INTEGER PRIMARY KEY CHECK (id = 1), description TEXT NOT NULL) STRICT;",
];

/// Runs the migrations that a file has not had, and returns the version that it had. Returns `None`, having done
/// nothing, for another program's database.
pub(super) fn migrate(store: &Transaction<'_>) -> rusqlite::Result<Option<usize>> {
    let version = store.pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0))?;
    let count = |query| store.query_row(query, [], |row| row.get::<_, u32>(0));
    let is_new = version == 0 && count("SELECT count(*) FROM sqlite_schema")? == 0;
    let has_tables = count("SELECT count(*) FROM sqlite_schema WHERE name IN ('bookmarks', 'unlocks', 'visits')")? == 3;
    if !(is_new || (version > 0 && has_tables)) {
        return Ok(None);
    }
    let version = version as usize;
    for (step, number) in MIGRATIONS.iter().zip(1_u32..).skip(version) {
        store.execute_batch(step)?;
        store.pragma_update(None, "user_version", number)?;
    }
    Ok(Some(version))
}
