package io.millrace.redis.layout;

import io.millrace.redis.Destination;
import io.millrace.redis.Residue;
import io.millrace.redis.format.Form;
import io.millrace.redis.format.Place;
import io.millrace.redis.format.Structure;
import io.millrace.redis.format.TemplateWriter;
import io.millrace.redis.format.Text;
import org.jspecify.annotations.Nullable;

/**
 * One output, ready for rows.
 *
 * @param member null unless it writes one member of its key
 * @param fixed whether the row's key alone gives its place
 * @param claimed whether its places go through {@link Claims}
 */
record OutputWriter(
        Form form, Arguments arguments, @Nullable Text member, boolean fixed, boolean claimed) {
    private OutputWriter(Form form, Arguments arguments, @Nullable Text member) {
        this(form, arguments, member, form.hasFixedPlace(), form.mayClash());
    }

    static OutputWriter of(Form form, Destination destination, Residue residue) {
        if (form.structure() == Structure.HASH && form.shape().spreads()) {
            Fields fields =
                    new Fields(form.shape().fields(), form.binary(), Fields.forNullInHash(destination.settings()));
            return new OutputWriter(form, new DocumentPairs(fields), null);
        }
        if (form.structure() == Structure.HASH) {
            return new OutputWriter(form, new ColumnPairs(form, destination.settings(), residue), null);
        }
        Text member = !form.structure().isMember()
                ? null
                : form.member()
                        .<Text>map(template -> new TemplateWriter(
                                template, form.shape(), form.memberCodec(), form.binary(), !destination.appends()))
                        .orElseGet(() -> new RowDocument(form));
        return new OutputWriter(form, Arguments.Words.of(form, member), member);
    }

    Place.Kind kind() {
        return Place.Kind.of(form.structure());
    }
}
