package io.millrace.source.postgres.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.Column;
import io.millrace.model.change.Position;
import io.millrace.model.change.TableSchema;
import io.millrace.source.postgres.PostgresFixture;
import io.millrace.source.postgres.value.LiteralFuzzing;
import io.millrace.source.postgres.value.PgType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The fuzz target for the messages of {@code pgoutput}. */
public final class PgOutputFuzzing {
    private PgOutputFuzzing() {}

    /** Each message follows one byte with its length. Whatever they say, the position never goes back. */
    public static void messages(byte[] input) {
        PgOutput decoder = new PgOutput(
                new Position(1, 0, 0),
                (relation, first) -> later -> layout(relation),
                LiteralFuzzing.CELLS,
                (message, reader) -> message,
                new ObservedTables(new PostgresFixture.Memory()));
        int at = 0;
        while (at < input.length) {
            int end = Math.min(input.length, at + 1 + (input[at] & 0xff));
            Position before = decoder.position();
            decoder.decode(ByteBuffer.wrap(Arrays.copyOfRange(input, at + 1, end)), TableSchema::columns);
            while (decoder.hasTruncate()) {
                decoder.nextTruncate(TableSchema::columns);
            }
            while (decoder.hasDeferredInsert()) {
                decoder.nextDeferredInsert();
            }
            assertThat(decoder.position()).isGreaterThanOrEqualTo(before);
            at = end;
        }
    }

    /** The last byte of a field's type chooses one of ours, and a field without a name is not followed. */
    private static TupleLayout layout(RelationMessage relation) {
        List<TupleLayout.Cell> cells = new ArrayList<>();
        for (int i = 0; i < relation.fields().size(); i++) {
            RelationMessage.Field field = relation.fields().get(i);
            PgType type = LiteralFuzzing.typeFor((byte) field.type());
            if (!field.name().isEmpty()) {
                cells.add(new TupleLayout.Cell(new Column(i + 1, field.name(), type.dataType(), "any", true), type, i));
            }
        }
        return new TupleLayout(relation.name(), relation.oid(), cells, true, List.of());
    }
}
