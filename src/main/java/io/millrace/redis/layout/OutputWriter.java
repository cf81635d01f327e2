package io.millrace.redis.layout;

import io.millrace.redis.Destination;
import io.millrace.redis.StaleFields;
import io.millrace.redis.format.ArgumentWriter;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.redis.format.Place;
import io.millrace.redis.format.Structure;
import io.millrace.redis.format.TemplateWriter;
import io.millrace.redis.layout.OutputArguments.DocumentPairs;
import org.jspecify.annotations.Nullable;

/**
 * One output with the writers that encode it for a row.
 *
 * @param member null unless the output writes one member of its key
 * @param fixed whether the row's key alone determines the place
 * @param claimed whether the output's places go through {@link LookupOwners}
 */
record OutputWriter(
        ParsedOutput parsed,
        OutputArguments arguments,
        @Nullable ArgumentWriter member,
        boolean fixed,
        boolean claimed) {
    private OutputWriter(ParsedOutput parsed, OutputArguments arguments, @Nullable ArgumentWriter member) {
        this(parsed, arguments, member, parsed.hasFixedPlace(), parsed.mayConflict());
    }

    static OutputWriter of(ParsedOutput parsed, Destination destination, StaleFields staleFields) {
        if (parsed.structure() == Structure.HASH && parsed.shape().spreads()) {
            ColumnFields fields = new ColumnFields(
                    parsed.shape().fields(), parsed.binary(), ColumnFields.forNullInHash(destination.settings()));
            return new OutputWriter(parsed, new DocumentPairs(fields), null);
        }
        if (parsed.structure() == Structure.HASH) {
            return new OutputWriter(parsed, new ColumnPairs(parsed, destination.settings(), staleFields), null);
        }
        ArgumentWriter member = !parsed.structure().isMember()
                ? null
                : parsed.member()
                        .<ArgumentWriter>map(template -> new TemplateWriter(
                                template,
                                parsed.shape(),
                                parsed.memberCodec(),
                                parsed.binary(),
                                !destination.appends()))
                        .orElseGet(() -> new RowDocument(parsed));
        return new OutputWriter(parsed, OutputArguments.Words.of(parsed, member), member);
    }

    Place.Kind kind() {
        return Place.Kind.of(parsed.structure());
    }
}
