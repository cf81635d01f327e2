package io.millrace.redis.layout;

import io.millrace.model.change.Row;
import io.millrace.model.pipeline.Output.Codec;
import io.millrace.redis.format.ArgumentWriter;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.redis.format.Structure;
import io.millrace.redis.format.Template;
import io.millrace.redis.format.TemplateWriter;
import io.millrace.util.Bytes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes the arguments that one output adds to a command after the key. */
interface OutputArguments {

    boolean applies(Row row);

    int count(Row row);

    void write(Row row, Bytes wire);

    /** A fixed list of arguments, which applies only to a row that has the values for all of them. */
    record Words(List<ArgumentWriter> words) implements OutputArguments {

        /** @param member null unless the output writes one member of its key */
        static Words of(ParsedOutput parsed, @Nullable ArgumentWriter member) {
            if (member == null) {
                return new Words(
                        parsed.structure() == Structure.JSON
                                ? List.of(
                                        new TemplateWriter(
                                                Template.constant("$"),
                                                parsed.shape(),
                                                Codec.STRING,
                                                parsed.binary(),
                                                false),
                                        value(parsed, Codec.JSON))
                                : List.of(value(parsed, parsed.output().valueCodec())));
            }
            return new Words(
                    switch (parsed.structure()) {
                        case FIELD ->
                            List.of(member, value(parsed, parsed.output().valueCodec()));
                        case ZSET -> List.of(new Score(parsed), member);
                        default -> List.of(member);
                    });
        }

        private static ArgumentWriter value(ParsedOutput parsed, Codec codec) {
            String value = parsed.output().value();
            return value == null
                    ? new RowDocument(parsed)
                    : new TemplateWriter(Template.parse(value), parsed.shape(), codec, parsed.binary(), false);
        }

        @Override
        public boolean applies(Row row) {
            for (ArgumentWriter word : words) {
                if (!word.applies(row)) {
                    return false;
                }
            }
            return true;
        }

        @Override
        public int count(Row row) {
            return words.size();
        }

        @Override
        public void write(Row row, Bytes wire) {
            for (ArgumentWriter word : words) {
                word.bulk(row, wire);
            }
        }
    }

    /**
     * Writes a hash field for each member of a document. The hash is deleted first, since its old members are unknown.
     */
    record DocumentPairs(ColumnFields fields) implements OutputArguments {

        @Override
        public boolean applies(Row row) {
            return true;
        }

        @Override
        public int count(Row row) {
            return 2 * fields.pairCount(row);
        }

        @Override
        public void write(Row row, Bytes wire) {
            wire.reserve(fields.room(row));
            fields.pairs(row, wire);
        }
    }
}
