package io.millrace.redis.format;

import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Output;
import io.millrace.model.pipeline.Setting.BinaryEncoding;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** One output with its templates parsed, for the rows of one shape. */
public record ParsedOutput(Output output, Structure structure, Template key, RowShape shape, BinaryEncoding binary) {

    public static ParsedOutput of(Output output, RowShape shape, BinaryEncoding binary) {
        return new ParsedOutput(output, Structure.of(output), Template.parse(output.key()), shape, binary);
    }

    public TemplatePattern keys() {
        return TemplatePattern.of(key, shape, output.keyCodec(), binary);
    }

    /**
     * Returns the template of the member or field. It is empty for a whole key, and where the member is the whole row.
     */
    public Optional<Template> member() {
        String text = structure == Structure.FIELD ? output.field() : output.value();
        return structure.isMember() && text != null ? Optional.of(Template.parse(text)) : Optional.empty();
    }

    public Output.Codec memberCodec() {
        return structure == Structure.FIELD ? output.fieldCodec() : output.valueCodec();
    }

    public Optional<TemplatePattern> members() {
        return member().map(member -> TemplatePattern.of(member, shape, memberCodec(), binary));
    }

    /** Returns the member if it is a constant, which every row then has in a key of its own. */
    public Optional<byte[]> constantMember() {
        return member().filter(Template::isConstant).map(member -> Codecs.text(memberCodec(), member.head()));
    }

    public List<Template> templates() {
        return Stream.of(output.key(), output.field(), output.value(), output.score(), output.ttlSeconds())
                .filter(Objects::nonNull)
                .map(Template::parse)
                .toList();
    }

    /** Returns the columns that decide a row's place. */
    public List<RowShape.Field> placeFields() {
        List<RowShape.Field> fields = new ArrayList<>(key.fields(shape));
        if (structure.isMember()) {
            fields.addAll(member().map(member -> member.fields(shape)).orElse(shape.fields()));
        }
        return fields;
    }

    /** Whether the row's key alone determines the place, so that a change needs no row note to find the old one. */
    public boolean hasFixedPlace() {
        return isRowKey(placeFields());
    }

    /**
     * Whether two rows could have the same place, were it not for a unique index or the user's {@code unique: true}.
     */
    public boolean mayConflict() {
        return !hasFixedPlace() && (output.unique() || !placeFields().containsAll(shape.keys()));
    }

    /** Whether the output stores the row under its own key, rather than being a look-up by other columns. */
    public boolean isRow() {
        return isRowKey(key.fields(shape));
    }

    public boolean hasSameKey(ParsedOutput other) {
        return key.equals(other.key) && output.keyCodec() == other.output.keyCodec();
    }

    private boolean isRowKey(List<RowShape.Field> fields) {
        return Set.copyOf(fields).equals(Set.copyOf(shape.keys()));
    }
}
