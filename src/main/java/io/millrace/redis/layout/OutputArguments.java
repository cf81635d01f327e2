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

/** What one output adds to a command after the key. */
interface OutputArguments {

    boolean applies(Row row);

    int count(Row row);

    void write(Row row, Bytes wire);

    /** Some words, all of which the row must be able to give. */
    record Words(List<ArgumentWriter> words) implements OutputArguments {

        /** @param member null unless the output writes one member of its key */
        static Words of(ParsedOutput form, @Nullable ArgumentWriter member) {
            if (member == null) {
                return new Words(
                        form.structure() == Structure.JSON
                                ? List.of(
                                        new TemplateWriter(
                                                Template.constant("$"),
                                                form.shape(),
                                                Codec.STRING,
                                                form.binary(),
                                                false),
                                        value(form, Codec.JSON))
                                : List.of(value(form, form.output().valueCodec())));
            }
            return new Words(
                    switch (form.structure()) {
                        case FIELD -> List.of(member, value(form, form.output().valueCodec()));
                        case ZSET -> List.of(new Score(form), member);
                        default -> List.of(member);
                    });
        }

        private static ArgumentWriter value(ParsedOutput form, Codec codec) {
            String value = form.output().value();
            return value == null
                    ? new RowDocument(form)
                    : new TemplateWriter(Template.parse(value), form.shape(), codec, form.binary(), false);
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
}
