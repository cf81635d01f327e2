package io.millrace.redis.rules;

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
import io.millrace.model.problem.Problem;
import io.millrace.redis.Destination;
import io.millrace.redis.format.InternalKeys;
import java.util.List;

/** What must hold of an entity's keys and settings before it can be written to Redis. */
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
                "deadLetterKey starts with '" + InternalKeys.PREFIX + "', which Millrace keeps for its own",
                "Choose another key, or leave it out.");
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
                "its keys could start with '" + InternalKeys.PREFIX + "', which Millrace keeps for its own",
                destination.appends()
                        ? "Set another streamKey or streamKeyPrefix."
                        : "Set another scope or keyMapping.prefix.");
    }

    private void checkSeparator() {
        String separator = destination.naming().separator();
        refuseIf(
                !SEPARATORS.contains(separator),
                "keyMapping.separator is '" + separator + "'",
                "Use '::', '-', '_', '/', ':' or none.");
        refuseIf(
                separator.isEmpty() && shape.keys().size() > 1,
                "keyMapping.separator is empty, so two rows could share a key of several columns",
                "Set a separator, such as ':'.");
    }

    private void checkHash() {
        KeyNaming naming = destination.naming();
        refuseIf(
                shape.keys().isEmpty(),
                "it has no key columns, and each hash needs a key",
                "Name columns that identify a row in keyMapping.keys, or send it to a stream.");
        refuseIf(shape.fields().isEmpty(), "it has no columns to write", "Keep at least one in columns.");
        refuseIf(
                naming.prefix().isEmpty()
                        && naming.scope().isBlank()
                        && naming.collection().isBlank(),
                "nothing would tell its keys from others",
                "Set collection or keyMapping.prefix.");
        require(Setting.NULL_SENTINEL, Setting.HASH_NULL_VALUE, HashNulls.SENTINEL);
    }

    private void checkStream() {
        refuseIf(destination.streamKey().isBlank(), "its stream's key is empty", "Set streamKey or collection.");
        require(Setting.NULL_SENTINEL, Setting.STREAM_NULL_VALUE, StreamNulls.SENTINEL);
        require(Setting.TRIM_MAX_LEN, Setting.TRIM_STRATEGY, TrimStrategy.MAXLEN);
        require(Setting.TRIM_RETENTION_SECONDS, Setting.TRIM_STRATEGY, TrimStrategy.MINID);
        refuseIf(
                settings.get(Setting.TRIM_ACKED_ONLY) && settings.get(Setting.TRIM_STRATEGY) == TrimStrategy.NONE,
                "trimAckedOnly is set, but nothing is trimmed",
                "Set trimStrategy to MAXLEN or MINID.");
        if (settings.get(Setting.LAYOUT) != StreamLayout.FLAT) {
            refuseIf(
                    settings.get(Setting.BINARY_ENCODING) == BinaryEncoding.RAW,
                    "binaryEncoding is RAW, which JSON cannot hold",
                    "Use HEX or BASE64, or the FLAT layout.");
            refuseIf(settings.get(Setting.PAYLOAD_FIELD).isEmpty(), "payloadField is empty", "Give it a name.");
            return;
        }
        for (StreamMetadata metadata : StreamMetadata.values()) {
            String name = metadata.fieldName(settings.get(Setting.METADATA_PREFIX));
            refuseIf(
                    (metadata != StreamMetadata.POSITION || settings.get(Setting.INCLUDE_POSITION))
                            && shape.fields().stream()
                                    .anyMatch(field -> field.name().equals(name)),
                    "the column '" + name + "' is named like a metadata field",
                    "Set another metadataPrefix, or rename the column.");
        }
    }

    private <T> void require(Setting<?> required, Setting<T> mode, T value) {
        refuseIf(
                settings.get(mode).equals(value) && settings.find(required).isEmpty(),
                mode.name() + " is " + value + ", but " + required.name() + " is not set",
                "Set " + required.name() + ".");
    }

    private void refuseIf(boolean broken, String cause, String remedy) {
        if (broken) {
            String message = "The entity '" + destination.entityName() + "' cannot be written: " + cause + ".";
            throw new Problem(Problem.Code.INVALID_INPUT, message, remedy).exception();
        }
    }
}
