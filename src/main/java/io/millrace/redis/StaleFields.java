package io.millrace.redis;

import java.util.Collection;
import java.util.Set;
import java.util.TreeSet;

/**
 * What earlier mappings may have left on a key, and a copy removes as it writes it.
 *
 * @param fields hash fields
 * @param expiry a key may have one that it should no longer have
 */
public record StaleFields(Set<String> fields, boolean expiry) {
    public static final StaleFields NONE = new StaleFields(Set.of(), false);

    /** Among the fields, it stands for those of a mapping that nobody remembers. No field has this name. */
    static final String ANY_FIELD = "";

    public static StaleFields of(Collection<Footprint> earlier, Footprint current) {
        Set<String> fields = new TreeSet<>();
        earlier.forEach(old -> fields.addAll(old.fields()));
        current.fields().forEach(fields::remove);
        return new StaleFields(fields, earlier.stream().anyMatch(Footprint::expires));
    }

    /** Whether a hash may have fields that cannot be named, so that it has to be written afresh. */
    public boolean hasUnknownFields() {
        return fields.contains(ANY_FIELD);
    }
}
