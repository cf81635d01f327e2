package io.millrace.redis.layout;

import io.millrace.redis.Destination;
import io.millrace.redis.StaleFields;
import io.millrace.redis.format.ArgumentWriter;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.redis.format.Place;
import io.millrace.redis.format.Structure;
import io.millrace.redis.format.TemplateWriter;
import org.jspecify.annotations.Nullable;

/**
 * One output, ready for rows.
 *
 * @param member null unless it writes one member of its key
 * @param fixed whether the row's key alone gives its place
 * @param claimed whether its places go through {@link LookupOwners}
 */
record OutputWriter(
        ParsedOutput form,
        OutputArguments arguments,
        @Nullable ArgumentWriter member,
        boolean fixed,
        boolean claimed) {
    private OutputWriter(ParsedOutput form, OutputArguments arguments, @Nullable ArgumentWriter member) {
        this(form, arguments, member, form.hasFixedPlace(), form.mayClash());
    }

    static OutputWriter of(ParsedOutput form, Destination destination, StaleFields staleFields) {
        if (form.structure() == Structure.HASH && form.shape().spreads()) {
            ColumnFields fields = new ColumnFields(
                    form.shape().fields(), form.binary(), ColumnFields.forNullInHash(destination.settings()));
            return new OutputWriter(form, new DocumentPairs(fields), null);
        }
        if (form.structure() == Structure.HASH) {
            return new OutputWriter(form, new ColumnPairs(form, destination.settings(), staleFields), null);
        }
        ArgumentWriter member = !form.structure().isMember()
                ? null
                : form.member()
                        .<ArgumentWriter>map(template -> new TemplateWriter(
                                template, form.shape(), form.memberCodec(), form.binary(), !destination.appends()))
                        .orElseGet(() -> new RowDocument(form));
        return new OutputWriter(form, OutputArguments.Words.of(form, member), member);
    }

    Place.Kind kind() {
        return Place.Kind.of(form.structure());
    }
}
