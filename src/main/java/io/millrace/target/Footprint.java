package io.millrace.target;

import io.millrace.change.Column;
import io.millrace.change.RowShape;
import io.millrace.pipeline.Naming;
import io.millrace.pipeline.Setting;
import java.util.List;

/**
 * What a mirrored entity may have left in Redis under one mapping: enough to find it again after the mapping changed.
 *
 * @param keys the key columns, each under its name in Redis
 * @param fields the names of the hash fields
 * @param binaryEncoding the name of the encoding that binary key columns were written in
 */
public record Footprint(Naming naming, List<Column> keys, List<String> fields, String binaryEncoding, boolean expires) {
    public static Footprint of(Destination destination, RowShape shape) {
        return new Footprint(
                destination.naming(),
                shape.keys().stream()
                        .map(key -> new Column(
                                Column.UNKNOWN_ID,
                                key.name(),
                                key.column().type(),
                                key.column().sourceType(),
                                true))
                        .toList(),
                shape.fields().stream().map(RowShape.Field::name).toList(),
                destination.settings().get(Setting.BINARY_ENCODING).name(),
                destination.settings().get(Setting.TTL_SECONDS) > 0);
    }
}
