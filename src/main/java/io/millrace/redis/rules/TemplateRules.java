package io.millrace.redis.rules;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Output;
import io.millrace.model.pipeline.Output.Codec;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.redis.Destination;
import io.millrace.redis.Destination.Role;
import io.millrace.redis.format.InternalKeys;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.redis.format.Structure;
import io.millrace.redis.format.Template;
import io.millrace.redis.format.TemplatePattern;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Validates the options and templates of one output. */
final class TemplateRules {

    private static final long MAX_REPEAT_MILLIS = 60_000;
    private static final int MAX_TEMPLATE = 1000;

    /** The automaton of a pattern grows fast with its columns. */
    private static final int MAX_PLACE_COLUMNS = 16;

    private static final Set<DataType> INTEGERS = Set.of(DataType.SHORT, DataType.INT, DataType.LONG);
    private static final Set<DataType> NUMBERS =
            Set.of(DataType.SHORT, DataType.INT, DataType.LONG, DataType.FLOAT, DataType.DOUBLE, DataType.BIG_DECIMAL);

    private final Destination part;
    private final ParsedOutput parsed;
    private final Output output;
    private final Structure structure;
    private final RowShape shape;

    TemplateRules(Destination part, ParsedOutput parsed) {
        this.part = part;
        this.parsed = parsed;
        this.output = parsed.output();
        this.structure = parsed.structure();
        this.shape = parsed.shape();
    }

    void check() {
        checkOptions();
        parsed.templates().forEach(this::checkNames);
        checkNumber("score", output.score(), "-?[0-9]{1,30}(\\.[0-9]{1,30})?", NUMBERS);
        checkNumber("ttlSeconds", output.ttlSeconds(), "[0-9]{1,9}", INTEGERS);
        refuseIf(
                parsed.key().names().size()
                                + parsed.member()
                                        .map(member -> part.appends()
                                                ? 0
                                                : member.names().size())
                                        .orElse(0)
                        > MAX_PLACE_COLUMNS,
                "its key and member name more than " + MAX_PLACE_COLUMNS + " columns",
                "Use fewer, or join them in a computed value.");
        refuseIf(output.key().isEmpty(), "its key is empty", "Give it one, such as 'customer:{id}'.");
        // A key that is nothing but a row's value cannot be judged here, so AppendEncoder checks each row.
        refuseIf(
                part.appends()
                        ? parsed.key().head().startsWith(InternalKeys.PREFIX)
                        : parsed.key().hasLiteral() && parsed.keys().mayStartWith(InternalKeys.PREFIX),
                "its keys could start with '" + InternalKeys.PREFIX + "', which Millrace keeps for its own",
                "Start the key with another literal.");
        refuseIf(
                !part.appends() && !parsed.key().hasLiteral(),
                "its key has no literal part, so nothing would tell its keys from others",
                "Put a prefix before it" + (part.role() == Role.MIRROR ? ", or set mode to APPEND." : "."));
        if (part.role() == Role.MIRROR) {
            checkMirror();
        }
    }

    private void checkOptions() {
        boolean list = structure == Structure.LIST;
        boolean invalidates = structure == Structure.ANY;
        refuseIf(
                list && output.mode() == Output.Mode.MIRROR,
                "a list cannot be a MIRROR",
                "Leave out mode, or use a zset.");
        misplaced("field", output.field() != null && output.type() != Output.Type.HASH);
        misplaced("fieldCodec", output.fieldCodec() != Codec.STRING && output.type() != Output.Type.HASH);
        misplaced("score", output.score() != null && structure != Structure.ZSET);
        misplaced("push", output.push() != Output.Push.RIGHT && !list);
        misplaced("maxLength", output.maxLength() != 0 && !list);
        misplaced("repeatAfterMs", output.repeatAfterMs() != 0 && !invalidates);
        misplaced("value", output.value() != null && invalidates);
        misplaced("ttlSeconds", output.ttlSeconds() != null && invalidates);
        misplaced("mode APPEND", output.mode() == Output.Mode.APPEND && invalidates);
        misplaced(
                "valueCodec " + output.valueCodec(),
                output.valueCodec() != Codec.STRING
                        && (invalidates || (structure == Structure.JSON && output.valueCodec() != Codec.JSON)));
        refuseIf(
                structure == Structure.HASH && output.value() != null,
                "it has a value but no field",
                "Set field, or leave out value for one field per column.");
        refuseIf(output.maxLength() < 0, "maxLength is negative", "Use 0 for no limit.");
        refuseIf(
                output.repeatAfterMs() < 0 || output.repeatAfterMs() > MAX_REPEAT_MILLIS,
                "repeatAfterMs is " + output.repeatAfterMs(),
                "Use 0 to " + MAX_REPEAT_MILLIS + ".");
        refuseIf(
                shape.spreads()
                        && structure == Structure.HASH
                        && (output.fieldCodec() != Output.Codec.STRING || output.valueCodec() != Output.Codec.STRING),
                "the hash of a document takes no fieldCodec or valueCodec",
                "Leave them out, or write the document as a string or as JSON.");
        refuseIf(
                Stream.of(output.key(), output.field(), output.value())
                        .anyMatch(text -> text != null && text.length() > MAX_TEMPLATE),
                "a template is longer than " + MAX_TEMPLATE + " characters",
                "Shorten it.");
    }

    private void checkNames(Template template) {
        for (String name : template.names()) {
            // A template with the whole document would also write the excluded fields.
            refuseIf(
                    shape.spreads()
                            && Template.find(name, shape)
                                    .filter(field -> !field.column().spreads())
                                    .isEmpty(),
                    Refusal.quote(name) + " is neither the document's key nor a computed value",
                    "To use a field in a template, compute it first, as in \"computed\": {\"sku\": \"row._doc.sku\"}.");
            if (Template.find(name, shape).isEmpty()) {
                List<String> known = Stream.concat(shape.keys().stream(), shape.fields().stream())
                        .map(RowShape.Field::name)
                        .distinct()
                        .toList();
                throw refusal(Refusal.quote(name) + " is not among the entity's columns", Refusal.suggest(name, known));
            }
        }
    }

    private void checkNumber(String option, @Nullable String text, String constant, Set<DataType> types) {
        if (text != null && !text.matches(constant)) {
            Template template = Template.parse(text);
            refuseIf(
                    !template.isOneColumn()
                            || !types.contains(
                                    template.fields(shape).get(0).column().type()),
                    option + " is " + Refusal.quote(text),
                    "Give " + (types.equals(INTEGERS) ? "a whole number from 0 to 999999999" : "a number")
                            + ", or one column of such numbers; a computed one will do.");
        }
    }

    private void checkMirror() {
        refuseIf(
                shape.keys().isEmpty(),
                "the entity has no key columns, so no row could be followed",
                "Name columns that identify a row in keyMapping.keys, or set mode to APPEND.");
        refuseIf(
                !parsed.placeFields().stream().allMatch(RowShape.Field::repeatable),
                "its place depends on a value that differs each time it is computed, so no row could be found again",
                "Keep such a value out of key, field and member, or set mode to APPEND.");
        refuseIf(
                !parsed.hasFixedPlace() && part.settings().get(Setting.CHECKPOINT) == Setting.CheckpointPlace.STORE,
                "its place moves with the row's values, which Millrace notes in a key of its own, and checkpoint is STORE",
                "Set checkpoint to REDIS, or use only key columns.");
        refuseIf(
                !output.unique()
                        && !(parsed.keys().tellsValuesApart()
                                && parsed.members()
                                        .map(TemplatePattern::tellsValuesApart)
                                        .orElse(true)),
                "two of its columns run together, so different rows could give the same text",
                "Put a separator such as ':' between them, or set mode to APPEND.");
    }

    void checkOwnership(Collection<List<Column>> uniqueIndexes) {
        if (!output.unique() && !identifiesRow(parsed.placeFields(), uniqueIndexes)) {
            refuseDoubledBraces();
            throw refusal(
                    "no unique index shows that only one row can have this "
                            + (structure.isMember() ? "key and member" : "key"),
                    "Put the row's key in it, add a unique index, say \"unique\": true if you know that no two rows ever share it, or set mode to APPEND.");
        }
        refuseIf(
                structure.isMember()
                        && output.ttlSeconds() != null
                        && !output.ttlSeconds().equals("0")
                        && !identifiesRow(parsed.key().fields(shape), uniqueIndexes)
                        && parsed.constantMember().isEmpty(),
                "rows share its key, so one row's ttlSeconds would remove the others",
                "Leave out ttlSeconds, or set mode to APPEND.");
    }

    /** Other template languages write a column as {@code {{id}}}, which is literal text here. */
    private void refuseDoubledBraces() {
        for (RowShape.Field field :
                Stream.concat(shape.keys().stream(), shape.fields().stream()).toList()) {
            String column = "{" + field.name() + "}";
            refuseIf(
                    parsed.templates().stream()
                            .flatMap(template -> template.literals().stream())
                            .anyMatch(literal -> literal.replace(" ", "").contains(column)),
                    "{" + column + "} is the text " + column + ", not the column's value, so all rows would share it",
                    "Write " + column + ", or {{" + column + "}} to have the value inside braces.");
        }
    }

    /** Checks that this output does not collide with an earlier output of the same part. */
    void checkBeside(ParsedOutput other) {
        boolean sameKey = parsed.hasSameKey(other);
        String named = "the output " + Refusal.quote(other.output().key());
        refuseIf(
                sameKey && output.type() != other.output().type(),
                "another output writes that key as a " + name(other.output().type()),
                "Give each type a key of its own.");
        refuseIf(
                sameKey
                        && output.ttlSeconds() != null
                        && other.output().ttlSeconds() != null
                        && !output.ttlSeconds().equals(other.output().ttlSeconds()),
                "another output gives that key another ttlSeconds",
                "Set it on one of them.");
        if (part.role() == Role.MIRROR) {
            refuseIf(
                    !sameKey && parsed.keys().overlaps(other.keys()),
                    named + " could write the same key",
                    "Give each key a literal start of its own.");
            refuseIf(
                    sameKey && mayShareMember(other),
                    "another output could write the same place in that key",
                    "Give each field or value a literal start of its own, or use two keys.");
        }
    }

    private boolean mayShareMember(ParsedOutput other) {
        if (structure != other.structure()) {
            if (shape.spreads()) {
                return true;
            }
            ParsedOutput field = structure == Structure.FIELD ? parsed : other;
            return field.member()
                    .filter(Template::isConstant)
                    .filter(name -> Template.find(name.head(), new RowShape(shape.fields(), List.of()))
                            .isEmpty())
                    .isEmpty();
        }
        // Two outputs may safely add the same member to a set that belongs to one row.
        if (structure == Structure.SET && parsed.isRow()) {
            return false;
        }
        return parsed.members()
                .flatMap(members -> other.members().map(members::overlaps))
                .orElse(true);
    }

    private boolean identifiesRow(List<RowShape.Field> fields, Collection<List<Column>> uniqueIndexes) {
        List<Column> columns = fields.stream().map(RowShape.Field::column).toList();
        return fields.containsAll(shape.keys()) || uniqueIndexes.stream().anyMatch(columns::containsAll);
    }

    private void misplaced(String option, boolean given) {
        refuseIf(given, option + " does not apply to it", "Leave it out.");
    }

    private void refuseIf(boolean broken, String cause, String remedy) {
        if (broken) {
            throw refusal(cause, remedy);
        }
    }

    private ProblemException refusal(String cause, String remedy) {
        return Refusal.invalid(
                "The " + name(output.type()) + " output " + Refusal.quote(output.key()) + " of '" + part.entityName()
                        + "' cannot be written: " + cause + ".",
                remedy);
    }

    private static String name(Output.Type type) {
        return type.name().toLowerCase(Locale.ROOT);
    }
}
