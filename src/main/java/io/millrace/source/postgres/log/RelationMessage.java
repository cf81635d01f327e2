package io.millrace.source.postgres.log;

import io.millrace.model.change.TableName;
import io.millrace.source.postgres.value.CellReader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The message with which {@code pgoutput} describes a table before its first change, and after possible DDL. */
record RelationMessage(long oid, TableName name, List<Field> fields) {

    static RelationMessage read(ByteBuffer in, CellReader cells) {
        long oid = Integer.toUnsignedLong(in.getInt());
        TableName name = new TableName(string(in, cells), string(in, cells));
        skip(in, 1); // The replica identity of a partitioned table is not that of its rows, so it is of no use.
        List<Field> fields = new ArrayList<>();
        for (int left = in.getChar(); left > 0; left--) {
            skip(in, 1); // This flag says whether the column is part of the replica identity.
            fields.add(new Field(string(in, cells), Integer.toUnsignedLong(in.getInt())));
            skip(in, Integer.BYTES); // The type's modifier is not needed.
        }
        return new RelationMessage(oid, name, fields);
    }

    static void skip(ByteBuffer in, int bytes) {
        // A negative length would lead back to bytes that have been read, and cause an endless loop.
        in.position(in.position() + Objects.checkIndex(bytes, Integer.MAX_VALUE));
    }

    static String string(ByteBuffer in, CellReader cells) {
        int start = in.position();
        int end = start;
        while (in.get(end) != 0) {
            end++;
        }
        in.position(end + 1);
        return cells.name(in.array(), in.arrayOffset() + start, in.arrayOffset() + end);
    }

    record Field(String name, long type) {}
}
