package io.millrace.redis.rules;

import static io.millrace.model.problem.Fix.set;
import static io.millrace.model.problem.Fix.setting;

import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Setting.BinaryEncoding;
import io.millrace.model.pipeline.Setting.HashNulls;
import io.millrace.model.pipeline.Setting.StreamLayout;
import io.millrace.model.pipeline.Setting.StreamNulls;
import io.millrace.model.pipeline.Setting.TrimStrategy;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.StreamMetadata;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.redis.Destination;
import io.millrace.redis.format.InternalKeys;
import java.util.List;

/** Validates an entity's keys and settings before it is written to Redis. */
public final class LayoutRules {
    private static final List<String> SEPARATORS = List.of("::", "-", "_", "/", ":", "");

    private final Destination destination;
    private final Settings settings;
    private final RowShape shape;

    private LayoutRules(Destination destination, RowShape shape) {
        this.destination = destination;
        this.settings = destination.settings();
        this.shape = shape;
    }

    /** Throws a problem of the kind {@code INVALID_INPUT} that names the first field at fault. */
    public static void check(Destination destination, RowShape shape) {
        LayoutRules rules = new LayoutRules(destination, shape);
        rules.checkSeparator();
        rules.refuseIf(
                rules.settings.get(Setting.DEAD_LETTER_KEY).startsWith(InternalKeys.PREFIX),
                "deadLetterKey",
                "its dead-letter key starts with '" + InternalKeys.PREFIX + "', which Millrace keeps for its own",
                Fix.of("Choose another key in {}, or leave it out.", setting("deadLetterKey")));
        if (!destination.outputs().isEmpty()) {
            rules.require(Setting.NULL_SENTINEL, Setting.HASH_NULL_VALUE, HashNulls.SENTINEL);
            OutputRules.check(destination, shape);
            return;
        }
        if (destination.appends()) {
            rules.checkStream();
        } else {
            rules.checkHash();
        }
        rules.refuseIf(
                KeySpace.of(destination, shape).pattern().mayStartWith(InternalKeys.PREFIX),
                destination.appends() ? "streamKey" : "scope",
                "its keys could start with '" + InternalKeys.PREFIX + "', which Millrace keeps for its own",
                destination.appends()
                        ? Fix.of("Set another {} or {}.", setting("streamKey"), setting("streamKeyPrefix"))
                        : Fix.of("Set another {} or {}.", setting("scope"), setting("keyMapping.prefix")));
    }

    private void checkSeparator() {
        String separator = destination.naming().separator();
        refuseIf(
                !SEPARATORS.contains(separator),
                "keyMapping.separator",
                "its separator is '" + separator + "'",
                Fix.of("In {}, use '::', '-', '_', '/', ':' or none.", setting("keyMapping.separator")));
        refuseIf(
                separator.isEmpty() && shape.keys().size() > 1,
                "keyMapping.separator",
                "its separator is empty, so two rows could share a key of several columns",
                Fix.of("Set a {}, such as ':'.", setting("keyMapping.separator")));
    }

    private void checkHash() {
        KeyNaming naming = destination.naming();
        refuseIf(
                shape.keys().isEmpty(),
                "keyMapping.keys",
                "it has no key columns, and each hash needs a key",
                Fix.of("Name columns that identify a row in {}, or send it to a stream.", setting("keyMapping.keys")));
        refuseIf(
                shape.fields().isEmpty(),
                "columns",
                "it has no columns to write",
                Fix.of("Keep at least one in {}.", setting("columns")));
        refuseIf(
                naming.prefix().isEmpty()
                        && naming.scope().isBlank()
                        && naming.collection().isBlank(),
                "collection",
                "nothing would tell its keys from others",
                Fix.of("Set {} or {}.", setting("collection"), setting("keyMapping.prefix")));
        require(Setting.NULL_SENTINEL, Setting.HASH_NULL_VALUE, HashNulls.SENTINEL);
    }

    private void checkStream() {
        refuseIf(
                destination.streamKey().isBlank(),
                "streamKey",
                "its stream's key is empty",
                Fix.of("Set {} or {}.", setting("streamKey"), setting("collection")));
        require(Setting.NULL_SENTINEL, Setting.STREAM_NULL_VALUE, StreamNulls.SENTINEL);
        require(Setting.TRIM_MAX_LEN, Setting.TRIM_STRATEGY, TrimStrategy.MAXLEN);
        require(Setting.TRIM_RETENTION_SECONDS, Setting.TRIM_STRATEGY, TrimStrategy.MINID);
        refuseIf(
                settings.get(Setting.TRIM_ACKED_ONLY) && settings.get(Setting.TRIM_STRATEGY) == TrimStrategy.NONE,
                "trimAckedOnly",
                "it would trim only acknowledged entries, but nothing is trimmed",
                Fix.of("Set {} to MAXLEN or MINID.", setting("trimStrategy")));
        if (settings.get(Setting.LAYOUT) != StreamLayout.FLAT) {
            refuseIf(
                    settings.get(Setting.BINARY_ENCODING) == BinaryEncoding.RAW,
                    "binaryEncoding",
                    "its binary values are RAW, which JSON cannot hold",
                    Fix.of(
                            "Set {} to HEX or BASE64, or {}.",
                            setting("binaryEncoding"),
                            set("layout", StreamLayout.FLAT)));
            refuseIf(
                    settings.get(Setting.PAYLOAD_FIELD).isEmpty(),
                    "payloadField",
                    "its JSON field has no name",
                    Fix.of("Set {}.", setting("payloadField")));
            return;
        }
        for (StreamMetadata metadata : StreamMetadata.values()) {
            String name = metadata.fieldName(settings.get(Setting.METADATA_PREFIX));
            refuseIf(
                    (metadata != StreamMetadata.POSITION || settings.get(Setting.INCLUDE_POSITION))
                            && shape.fields().stream()
                                    .anyMatch(field -> field.name().equals(name)),
                    "metadataPrefix",
                    "the column '" + name + "' is named like a metadata field",
                    Fix.of("Set another {}, or rename the column.", setting("metadataPrefix")));
        }
    }

    private <T> void require(Setting<?> required, Setting<T> mode, T value) {
        refuseIf(
                settings.get(mode).equals(value) && settings.find(required).isEmpty(),
                mode.name(),
                "the choice " + value + " needs a further setting",
                Fix.of("Set {}, or change {}.", setting(required.name()), setting(mode.name())));
    }

    private void refuseIf(boolean broken, String field, String cause, Fix fix) {
        if (broken) {
            String message = "The entity '" + destination.entityName() + "' cannot be written: " + cause + ".";
            throw new Problem(Problem.Code.INVALID_INPUT, message, fix)
                    .at(field)
                    .exception();
        }
    }
}
