package io.millrace.redis;

import java.util.Collection;
import java.util.Set;
import java.util.TreeSet;

/**
 * Lists what earlier mappings may have left on a key, which a copy removes as it writes the key.
 *
 * @param fields the hash fields that the current mapping lacks
 * @param expiry whether a key may have an expiry that it should no longer have
 */
public record StaleFields(Set<String> fields, boolean expiry) {
    public static final StaleFields NONE = new StaleFields(Set.of(), false);

    /** Stands for the unknown fields of a forgotten mapping. No real field has this name. */
    static final String ANY_FIELD = "";

    public static StaleFields of(Collection<Footprint> earlier, Footprint current) {
        Set<String> fields = new TreeSet<>();
        earlier.forEach(old -> fields.addAll(old.fields()));
        current.fields().forEach(fields::remove);
        return new StaleFields(fields, earlier.stream().anyMatch(Footprint::expires));
    }

    /** Whether a hash may have fields whose names are unknown, so that it must be deleted before it is written. */
    public boolean hasUnknownFields() {
        return fields.contains(ANY_FIELD);
    }
}
