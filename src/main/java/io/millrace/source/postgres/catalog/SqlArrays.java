package io.millrace.source.postgres.catalog;

import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;

/** Converts the array parameters and array columns of catalogue queries. */
public final class SqlArrays {
    private SqlArrays() {}

    public static long[] oids(Collection<Long> oids) {
        return oids.stream().mapToLong(Long::longValue).distinct().toArray();
    }

    /** Returns an empty list for NULL. */
    public static <T> List<T> list(ResultSet row, String column, Class<T[]> type) throws SQLException {
        Array array = row.getArray(column);
        return array == null ? List.of() : List.of(type.cast(array.getArray()));
    }
}
