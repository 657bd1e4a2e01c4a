// Queries that reach the b-tree, the sorter, string functions, JSON, full-text search and the R-tree.
#include <sqlite3.h>
#include <string.h>

#include "workload.h"

static const struct {
  const char *name, *sql;
} jobs[] = {
    {"insert",
     "CREATE TABLE t(id INTEGER PRIMARY KEY, grp INT, x REAL, note TEXT);"
     "WITH RECURSIVE s(i, r) AS (SELECT 1, 1 UNION ALL SELECT i + 1, r * 48271 % 2147483647 FROM s WHERE i < 100000)"
     "INSERT INTO t SELECT i, r % 997, iif(r % 7, r / 65536.0, NULL),"
     "  format('w%d it''s \"w%d\" %.*c Caf\xc3\xa9 %x', r % 501, r % 89, r % 150, 'z', r) FROM s;"
     "SELECT count(*), total(x) FROM t"},
    {"index and sort", "CREATE INDEX by_note ON t(note); SELECT id FROM t ORDER BY x, note COLLATE NOCASE"},
    {"group and join",
     "SELECT grp, count(x), avg(x), min(note), max(x) FROM t GROUP BY grp;"
     "SELECT count(*), total(a.x - b.x) FROM t a JOIN t b ON b.id = a.grp"},
    {"windows", "SELECT sum(x) OVER w, rank() OVER w, lag(x) OVER w FROM t WINDOW w AS (PARTITION BY grp ORDER BY id)"},
    {"strings",
     "SELECT length(note), upper(note), quote(note), hex(note), replace(note, 'zz', 'y'), instr(note, 'Caf'),"
     "  trim(note, 'w0123'), note LIKE '%z_caf%', note GLOB '*[a-c]1' FROM t"},
    {"json",
     "SELECT json_extract(j, '$[3].note'), json_array_length(j), json(jsonb(j)) FROM"
     "  (SELECT json_group_array(json_object('x', x, 'note', note)) AS j FROM t GROUP BY grp)"},
    {"full-text search",
     "CREATE VIRTUAL TABLE f USING fts5(note); INSERT INTO f SELECT note FROM t;"
     "SELECT rowid, rank, highlight(f, 0, '<', '>') FROM f WHERE f MATCH 'w1* AND cafe' ORDER BY rank, rowid"},
    {"r-tree",
     "CREATE VIRTUAL TABLE r USING rtree(id, x0, x1, y0, y1);"
     "INSERT INTO r SELECT id, x, x + 9, grp, grp + 3 FROM t WHERE x NOTNULL AND id < 30000;"
     "SELECT id FROM r WHERE x0 > 900 AND x1 < 9000 AND y0 > 100 AND y1 < 500"},
    {"delete and vacuum",
     "DELETE FROM t WHERE grp % 3 = 0; UPDATE t SET note = note || id WHERE grp % 5 = 0; VACUUM;"
     "PRAGMA integrity_check; SELECT * FROM t"},
};

static int absorb_row(void *unused, int columns, char **values, char **names) {
  for (int i = 0; i < columns; i++) absorb(values[i] ? values[i] : "", values[i] ? strlen(values[i]) + 1 : 1);
  return 0;
}

int main(void) {
  sqlite3 *db;
  require(sqlite3_open(":memory:", &db) == SQLITE_OK, "cannot open a database");
  for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
    double start = now();
    int status = sqlite3_exec(db, jobs[i].sql, absorb_row, NULL, NULL);
    require(status == SQLITE_OK, sqlite3_errmsg(db));
    report(jobs[i].name, now() - start);
  }
  return sqlite3_close(db);
}
