package io.millrace.model.pipeline;

/**
 * The literal parts of an entity's keys: {@code <scope>::<collection>::<key values>}, or with a prefix
 * {@code <prefix><separator><key values><separator><suffix>}. Parts that are not used are empty.
 */
public record KeyNaming(String scope, String collection, String prefix, String suffix, String separator) {
    public static final String DEFAULT_SEPARATOR = "::";

    public static KeyNaming of(String scope, String collection) {
        return new KeyNaming(scope, collection, "", "", DEFAULT_SEPARATOR);
    }
}
