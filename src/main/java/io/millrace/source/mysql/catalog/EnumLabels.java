package io.millrace.source.mysql.catalog;

import io.millrace.model.change.TableName;
import io.millrace.model.problem.Problem;
import io.millrace.source.mysql.connection.MysqlConnections;
import io.millrace.source.mysql.connection.MysqlException;
import io.millrace.source.mysql.connection.MysqlQuoting;
import io.millrace.source.mysql.flavor.Flavor;
import io.millrace.source.mysql.value.MysqlColumn;
import io.millrace.source.mysql.value.SqlType.ValueFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads ENUM and SET labels, in which the catalogue shows a question mark for each character above U+FFFF. */
public final class EnumLabels {
    private static final Logger LOG = LoggerFactory.getLogger(EnumLabels.class);

    private static final Set<String> SETS_BEYOND_BMP = Set.of("utf8mb4", "utf16", "utf16le", "utf32", "gb18030");
    private static final String ESCAPES = "0nr";
    private static final String ESCAPED = "\0\n\r";

    private EnumLabels() {}

    /** Returns the column with the full text of the label at this index, or nothing if the server cannot tell it. */
    public static Optional<MysqlColumn> complete(
            MysqlConnections server, Flavor flavor, TableName table, MysqlColumn column, int index) {
        boolean isSet = column.format() == ValueFormat.SET;
        long number = isSet ? 1L << index : index + 1;
        String query = flavor.labelQuery(
                MysqlQuoting.table(table),
                MysqlQuoting.identifier(column.name()),
                Long.toUnsignedString(number),
                isSet);
        try {
            return server
                    .read(session -> session.query(query, row -> {
                        String text = row.getString(2);
                        // A SET value lists its members in the order of their bits.
                        int earlier = Long.bitCount(row.getBigDecimal(1).longValue() & (number - 1));
                        return isSet
                                ? Stream.of(text.split(",", -1))
                                        .skip(earlier)
                                        .findFirst()
                                        .orElse("")
                                : text;
                    }))
                    .stream()
                    .filter(label -> MysqlColumn.inCatalogue(label)
                            .equals(MysqlColumn.inCatalogue(column.labels().get(index))))
                    .findFirst()
                    .map(label -> {
                        List<String> labels = new ArrayList<>(column.labels());
                        labels.set(index, label);
                        return column.withLabels(labels);
                    });
        } catch (MysqlException failure) {
            if (failure.problem().code() == Problem.Code.UNREACHABLE) {
                throw failure;
            }
            LOG.debug("A label of {} could not be looked up", table, failure);
            return Optional.empty();
        }
    }

    /** Parses the labels of a type such as {@code enum('a','it''s')}. */
    static List<String> parse(String columnType, String characterSet) {
        List<String> labels = new ArrayList<>();
        int at = columnType.indexOf('\'');
        while (at >= 0) {
            StringBuilder label = new StringBuilder();
            for (at++; columnType.charAt(at) != '\'' || columnType.startsWith("''", at); at++) {
                char next = columnType.charAt(at);
                if (next == '\'' || next == '\\') {
                    char second = columnType.charAt(++at);
                    next = ESCAPES.indexOf(second) < 0 ? second : ESCAPED.charAt(ESCAPES.indexOf(second));
                }
                label.append(
                        next == '?' && SETS_BEYOND_BMP.contains(characterSet) ? MysqlColumn.UNKNOWN_CHARACTER : next);
            }
            labels.add(label.toString());
            at = columnType.indexOf('\'', at + 1);
        }
        return labels;
    }
}
